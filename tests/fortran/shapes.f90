! Types and procedures for modern.f90, which knows them from the module file and from this source.
module shapes
  implicit none
  integer, parameter :: dp = kind(1d0)
  real(dp), parameter :: weights(-1:1) = [0.25d0, 0.5d0, 0.25d0]
  type body
    integer(8) :: id
  end type
  type, extends(body) :: particle
    character(len=5) :: tag
    real, allocatable :: history(:)
    real(dp) :: mass, at(3)
    integer :: hits
  end type
contains
  pure real(dp) function length(v)
    real(dp), intent(in) :: v(:)
    length = sqrt(sum(v**2))
  end function

  pure real(dp) function horner(x)
    real(dp), intent(in) :: x
    real(dp), parameter :: pi = acos(-1d0)
    real(dp) :: c(0:5)
    integer :: k
    do k = 0, ubound(c, 1)
      c(k) = pi / (k + x)
    end do
    horner = 0
    do k = 5, 0, -1
      horner = horner * x + c(k)
    end do
  end function

  pure function smoothed(u) result(v)
    real(dp), intent(in) :: u(:, :)
    real(dp) :: v(size(u, 1), size(u, 2))
    integer :: i, j
    v = u
    do j = 1, size(u, 2)
      do i = 2, size(u, 1) - 1
        v(i, j) = dot_product(weights, u(i - 1:i + 1, j))
      end do
    end do
  end function
end module

subroutine rescale(n, x, by)
  double precision x(n), by, old(n)
  old = x
  x = by * old(n:1:-1)
end
