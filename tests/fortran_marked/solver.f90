program solver
  implicit none
  integer, parameter :: n = 1100
  real(8) :: u(n, n), v(n, n), x(n), total, t
  integer :: i, j, step, head(n), next(n)
  do j = 1, n
    head(j) = j
    next(j) = 0
    x(j) = j
    do i = 1, n
      u(i, j) = mod(i * j, 17)
    end do
  end do
  do step = 1, 2
    do j = 2, n - 1
      do i = 2, n - 1
        t = u(i - 1, j) + u(i + 1, j)
        v(i, j) = (t + u(i, j - 1) + u(i, j + 1)) / 4
      end do
    end do
    print *, step, v(5, 5)
    !$omp barrier
    call move(n, head, next, x)
  end do
  total = 0
  do j = 2, n - 1
    total = total + v(j, j) + x(j)
  end do
  print *, total
end program

subroutine move(cells, head, next, x)
  implicit none
  integer :: cells, head(cells), next(cells), c, p, k
  real(8) :: x(cells)
  do c = 1, cells
    p = head(c)
    do while (p > 0)
      if (x(p) > 1d6) exit
      do k = 1, 3000
        x(p) = sqrt(x(p) + k)
      end do
      p = next(p)
    end do
  end do
end subroutine
