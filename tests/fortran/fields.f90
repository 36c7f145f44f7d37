! The module that arrays.F90 uses.
module fields
  implicit none
  integer, parameter :: wp = kind(1d0)
  real(wp), parameter :: rate = 0.2_wp
  real(wp), allocatable :: heat(:, :)
  type grid
    integer :: n
    real(wp), pointer :: u(:) => null()
  end type
  interface cos
    module procedure cos_of_integer
  end interface
contains
  real function cos_of_integer(i)
    integer, intent(in) :: i
    cos_of_integer = -i
  end function
end module
