! with: shapes.f90
program modern
  use shapes
  implicit none
  integer, parameter :: n = 60
  type grid
    real(dp), allocatable :: u(:, :)
    real(dp) :: step
  end type
  type(grid) :: g
  type(particle), allocatable :: p(:)
  real(dp) :: a(n, n), b(n, n), x(n), y(n), s, t, nan
  real(dp), allocatable :: w(:)
  integer :: i, j, k, m(n, 4)

  do j = 1, n; do i = 1, n; a(i, j) = 1d0 / (i + 2 * j) - 0.02d0; end do; end do; s = 0 ! expect: parallel
  g%u = smoothed(a); g%step = 0.3d0; b = transpose(a) + cshift(a, 1) - cshift(a, -1, dim=2) ! expect: parallel
  call show([g%u, b])

  allocate(p(0:n * n))
  do i = 0, n * n ! expect: parallel
    p(i)%id = i
    p(i)%hits = 0
    p(i)%at = i * weights + 1
    p(i)%mass = horner(i / 9d0 + 1) + length(p(i)%at)
  end do
  where (p%mass > 900) p%hits = p%id ! expect: parallel
  p(1:)%at(2) = p(:n * n - 1)%at(2) + p(1:)%hits
  call show([p%mass, p%at(2)])

  nan = 0
  nan = nan / nan
  b(:, 3) = nan
  b(1, 4) = nan
  do j = 1, n ! expect: parallel
    x(j) = sum(a(:, j) * a(j, :)) + product(1 + a(:j, j), mask=a(:j, j) > 0)
    y(j) = maxval(b(2:j, j)) + minval(b(:, j), a(:, j) < 0) / 2
    m(j, :2) = count(a(:, j) > 0) + merge(100, 0, any(b(:, j) > 0.1)) + merge(200, 0, all(a(:, j) < 0))
    m(j, 3) = maxloc(b(:j - 1, j), 1) + 100 * minloc(m(j, :2), dim=1)
    m(j, 4) = maxval(m(j, 2:j / 30)) / 2
  end do
  call show([x, merge(-1d0, y, y /= y), real(m, dp)])
  b = a / sum(a) + spread(sum(a, dim=2), 2, n) * a(1, 1) ! expect: parallel
  s = maxval(abs(a - b)) ! expect: parallel
  if (s > 0) a = a / a(2, 2) ! expect: parallel
  do k = 1, n - 1
    a(k + 1:, k) = a(k + 1:, k) / (a(k, k) + 3)
    do j = k + 1, n
      a(k + 1:, j) = a(k + 1:, j) - a(k + 1:, k) * a(k, j)
    end do
  end do
  call show([a, b, s])

  ! The right side has another shape, then the same.
  w = x(:5)
  w = x(2:) * 2
  w = w + y(:n - 1) * 0 + x(2:)
  call show(merge(-1d0, w, w /= w))

  t = 7
  associate (u => g%u, same => g%u, rate => g%step * 2, row => a(3, :))
    do j = 1, n ! expect: parallel
      block
        real(dp) :: t, near(3)
        near = rate * u(1:3, j)
        t = sum(near) + row(j)
        b(:, j) = t * u(:, j)
      end block
    end do
    u(2:, :) = u(:n - 1, :) + 1
    do j = 2, n
      u(:, j) = same(:, j - 1) / 2
    end do
  end associate
  block
    real(dp) :: t(n)
    do concurrent (i = 1:n) ! expect: parallel
      t(i) = length(b(i, :)) + length(b(2:9, i))
    end do
    call show(t)
  end block
  do j = 1, n ! expect: parallel
    call rescale(n - 3, b(4:, j), 1.5d0)
  end do
  call show([b, g%u, t])

  ! A keyword argument changes the bound, and the angle.
  k = n
  t = 1
  do i = 1, k
    x(i) = t * k
    call shrink(by=t, count=k)
  end do
  s = 0
  do concurrent (j = 1:n, i = 1:n) ! expect: "whose order gfortran chooses"
    s = s + a(i, j)
  end do
  call show([x, s])
contains
  subroutine show(values)
    real(dp), intent(in) :: values(:)
    print '(4z17)', values
  end subroutine

  subroutine shrink(count, by)
    integer :: count
    real(dp) :: by
    count = count - 1
    by = by / 2
  end subroutine
end program
