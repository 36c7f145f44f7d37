! ALLOCATED and ASSOCIATED inside loops, with and without the memory.
program status
  implicit none
  real(8), allocatable :: weights(:)
  real(8), pointer :: mask(:) => null()
  real(8), target :: a(500), b(500)
  integer :: i, round

  a = 1
  b = 0.25d0
  do round = 1, 4
    if (round == 2) weights = [(1d0 / i, i = 1, 500)]
    if (round == 3) mask => b
    if (round == 4) deallocate (weights)
    do i = 1, 500 ! expect: parallel
      a(i) = a(i) + merge(0.5d0, 2d0, allocated(weights)) * i
      if (associated(mask)) a(i) = a(i) / 3
    end do
    do i = 1, 500
      if (allocated(weights)) a(i) = a(i) * weights(i)
      if (associated(mask)) a(i) = a(i) + mask(i)
    end do
    print *, sum(a)
  end do
end program
