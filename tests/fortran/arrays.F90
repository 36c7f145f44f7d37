! with: fields.f90
#define SIZE 70
module work
  use fields, h => heat
  implicit none
  real(wp) :: offset = 0.5
contains
  pure real(wp) function bent(x) result(y)
    real(wp), intent(in) :: x
    y = x
    if (x < 3) return
    y = sqrt(x) + offset * rate
  end function

  subroutine scale_column(m, column, by, total)
    integer :: m, i
    real(wp) :: column(m), by, total
    total = 0
    do i = 1, m
      column(i) = column(i) * by
      total = total + column(i)
    end do
  end subroutine

  subroutine smooth(a, b, weight)
    real(wp) :: a(0:, :), b(-1:, 2:)
    real(wp), optional :: weight
    integer :: i, j
    do j = 1, size(a, 2) ! expect: parallel
      do i = 1, ubound(a, 1)
        b(i - 1, j + 1) = bent(a(i, j)) + a(i - 1, j)
      end do
    end do
    if (present(weight)) then
      b = b * weight ! expect: parallel
    end if
  end subroutine
end module

program arrays
  use work
  implicit none
  integer, parameter :: n = SIZE
  real(wp), target :: a(n, n), b(n, n), line(n * n)
  real(wp), allocatable :: grown(:)
  real(wp), pointer :: p(:)
  real(wp) :: totals(n)
  type(grid) :: g
  integer :: i, j, step

  i = -5
  allocate (h(0:n + 1, 0:n + 1), grown(3))
  forall (i = 1:n, j = 1:n) a(i, j) = mod(i * j, 13) ! expect: parallel
  b = 0; h = 1
  h(1:n, 1:n) = a ! expect: parallel
  do step = 1, 9
    h(1:n, 1:n) = h(1:n, 1:n) + rate * (h(0:n - 1, 1:n) + h(2:, 1:n) &
      ! a comment between the lines
      & + h(1:n, :n - 1) + h(1:n, 2:) - 4 * h(1:n, 1:n))
  end do
  call smooth(a, b)
  call smooth(a(2:40, 3:50), b(5:43, 1:48), 2.0_wp)
  call smooth(a(n:1:-2, :), b(1::2, :))
  where (b > 9) ! expect: parallel
    b = b - 9
    a = b
  elsewhere (b < 2)
    b = -b
  elsewhere
    a = 7
  end where
  forall (i = 1:n, j = 1:n, i /= j) a(i, j) = a(j, i) + 1 ! expect: parallel
  print *, i, step
  do concurrent (i = 1:n, j = 1:n, i > j) ! expect: parallel
    b(i, j) = b(i, j) + a(i, j)
  end do
  a(:, 3) = a(:, 3) / a(5, 3)
  columns: do j = 1, n ! expect: parallel
    if (j == 4) then
      totals(j) = 0
      cycle columns
    end if
    call scale_column(n, a(1, j), b(1, j), totals(j))
  end do columns
  do i = 1, n * n ! expect: "a call to `cos`"
    line(i) = cos(i)
  end do
  p => line(2:)
  g%u => line(:n * n - 1)
  g%n = n * n - 1
  p = g%u * 2
  do i = 1, g%n
    p(i) = g%u(i) + 1
  end do
  p(1:g%n:3) = 4
  grown = line + 1
  print *, size(grown)
  print '(4z17)', h, a, b, totals, line, grown
end program
