! Names whose meaning is not the one that comes first to mind.
module scoped
  real(8) :: dt = 0.1d0, mass = 2.5d0, u(4000)
  integer, parameter :: width = 4
contains
  real(8) function scaled(x)
    real(8), intent(in) :: x
    scaled = 2 * x
  end function

  subroutine group_of_the_hosts
    namelist /input/ dt, mass
    do i = 1, 4000 ! expect: parallel
      u(i) = i * dt + mass
    end do
    print *, u(7)
  end subroutine
end module

subroutine renamed_elsewhere
  use scoped
  use scoped, only: former => scaled
  do i = 1, 4000 ! expect: parallel
    u(i) = scaled(dble(i)) + former(dble(i))
  end do
  print *, u(7)
contains
  real(8) function scaled(x)
    real(8), intent(in) :: x
    scaled = 3 * x
  end function
end subroutine

subroutine declared_after_a_statement_function
  real(8) v(4000)
  square(x) = x * x
  real(8) step
  step = 0.1d0
  do i = 1, 4000 ! expect: parallel
    v(i) = i * step + square(2.)
  end do
  print *, v(7)
end subroutine

subroutine keyword_in_the_host
  real(8) v(4000)
  open (10, status='scratch', err=9)
  call inner
9 print *, v(7)
contains
  subroutine inner
    implicit real(8) (a-h, o-z)
    err = 0.1d0
    do i = 1, 4000 ! expect: "`err`"
      v(i) = err * i
    end do
  end subroutine
end subroutine

subroutine constant_of_an_intrinsic_module
  use iso_fortran_env
  real(real64) v(4000)
  do i = 1, 4000 ! expect: "`file_storage_size`"
    v(i) = i / file_storage_size
  end do
  print *, v(7)
end subroutine

subroutine component_under_two_names
  type clock
    real(8) :: time, step
  end type
  type(clock), target :: own
  type(clock), pointer :: seen
  real(8) v(4000)
  seen => own
  own = clock(1, 0.5d0)
  associate (time => own%time, step => own%step)
    do i = 1, 4000 ! expect: "an assignment to `time`"
      time = i * step
      v(i) = seen%time
    end do
    print *, v(7)
    do i = 1, 4000 ! expect: parallel
      v(i) = i * step
    end do
  end associate
  print *, v(7)
end subroutine

subroutine add(x, k, resets)
  real(8) x
  logical resets
  if (resets) k = 0
  x = x + k
end subroutine

subroutine read_only_arguments(n)
  integer n
  intent(in) n
  real(8) v(4000)
  v = 1
  do k = 1, 2
    print *, k
    do i = 1, 4000 ! expect: "may assign `k`"
      call add(v(i), k, .false.)
    end do
  end do
  do i = 1, 4000 ! expect: "may assign `n`"
    call add(v(i), n, .false.)
  end do
  print *, v(7)
end subroutine

program scopes
  use scoped, only: group_of_the_hosts
  call group_of_the_hosts
  call renamed_elsewhere
  call declared_after_a_statement_function
  call keyword_in_the_host
  call constant_of_an_intrinsic_module
  call component_under_two_names
  call read_only_arguments(5)
end program
