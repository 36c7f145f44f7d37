! Where C's nearest form would crash, or give other bits than gfortran.
subroutine smooth(x, n)
  real(8) :: x(n), w(n)
  w = x
  do i = 2, n - 1
    x(i) = (w(i - 1) + w(i + 1)) / 2
  end do
end subroutine

subroutine clip(x)
  real(8) :: x
  if (x < 0) x = 0
end subroutine

subroutine clip_again(x)
  real(8) :: x
  call clip(x)
end subroutine

subroutine roots(a, b, n)
  real(8) :: a(n), b(n)
  do i = 1, n ! expect: parallel
    call clip_again(a(i))
    b(i) = sqrt(a(i))
  end do
end subroutine

subroutine slide(n)
  real(8) :: w
  common /work/ w(1)
  w(2:n) = w(1:n - 1) + 1
end subroutine

program corners
  real(8), parameter :: table(5000) = 2d0
  real(8), allocatable :: long(:, :)
  real(8) :: a(200, 200), b(5000), c(3), f, g, x, t, w
  integer :: k(3)
  common /work/ w(9000)
  f(x) = x * i
  g(i) = f(1d0) + i

  n = 1500000 + command_argument_count()
  allocate (long(n, 2))
  long = 0.5d0
  print *, long(1, 1)
  do j = 1, 2 ! expect: parallel
    block
      real(8) :: own(n)
      own = long(:, j) * j
      long(:, j) = own(n:1:-1) + 1
    end block
  end do
  print *, long(5, 2)
  do j = 1, 2 ! expect: parallel
    call smooth(long(:, j), n)
  end do
  print *, long(5, 2)

  call roots(table, b, 5000)
  b(1:100) = -b(1:100)
  call roots(b, w, 5000)
  print *, sum(b), sum(w)
  call slide(5000)
  print *, sum(w)

  do j = 1, 200
    do i = 1, 200
      a(i, j) = g(j) + mod(i * 7 + j, 13)
    end do
  end do
  print *, sum(a)
  do j = 1, 200
    where (a(:, j) > a(3, j)) a(:, j) = a(5, j) * 2
  end do
  print *, sum(a)
  print '(z16)', log10(w(n / 500000)), w(9)**(n / 300000)

  c(1) = 0.6d0
  do i = 1, 5000
    b(i) = log10(c(1)) * i
  end do
  print '(z16)', b(7:12)
  k(1) = 5
  do i = 1, 5000
    b(i) = b(i)**k(1)
  end do
  print '(z16)', b(1:30)
  do i = 1, 5000
    t = b(i)
    if (t < 0.6d0) t = 0.6d0
    b(i) = log10(t)
  end do
  print '(z16)', b(7)
  do i = 1, 5000
    b(i) = log10(max(b(i), 0.6d0))
  end do
  print '(z16)', b(7)
end program
