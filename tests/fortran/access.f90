! Names that a call site must not read, assign or take for what they seem.
! with: forwarded.f90 forwarder.f90
module listed
  public :: last
  private :: hidden
  protected :: kept
  bind(c) :: bound
  type amplifier
    private
    real :: gain = 2
    real, public :: bias = 3
  end type
  type filter
    real, private :: width = 5
  end type
  type(amplifier) :: stage
  type(filter) :: band
  integer, protected :: level = 3
contains
  subroutine fill(v)
    real v(4000)
    do i = 1, 4000 ! expect: parallel
      v(i) = i * stage%gain
      last = i
      hidden = 2 * i
      kept = 3 * i
      bound = 4 * i
    end do
  end subroutine

  subroutine show
    print *, last, hidden, kept, bound
  end subroutine

  real function amplified(x)
    amplified = x * stage%gain
  end function

  real function biased(x)
    biased = x + stage%bias
  end function

  real function filtered(x)
    filtered = x * band%width
  end function
end module

subroutine components(v)
  use listed
  real v(4000)
  call fill(v)
  call show
  do i = 1, 4000 ! expect: "`stage%gain`"
    v(i) = amplified(v(i))
  end do
  do i = 1, 4000 ! expect: "`band%width`"
    v(i) = filtered(v(i))
  end do
  do i = 1, 4000 ! expect: parallel
    v(i) = biased(v(i))
  end do
end subroutine

subroutine add(x, k, resets)
  logical resets
  if (resets) k = 0
  x = x + k
end subroutine

subroutine read_only(v, n)
  use listed, only: level
  real v(4000)
  integer, intent(in) :: n
  integer, parameter :: fixed = 7
  do i = 1, 4000 ! expect: "may assign `level`"
    call add(v(i), level, .false.)
  end do
  do i = 1, 4000 ! expect: "may assign `fixed`"
    call add(v(i), fixed, .false.)
  end do
  associate (more => n + 1, same => n)
    do i = 1, 4000 ! expect: "may assign `more`"
      call add(v(i), more, .false.)
    end do
    do i = 1, 4000 ! expect: "may assign `same`"
      call add(v(i), same, .false.)
    end do
  end associate
  call inner
contains
  subroutine inner
    do j = 1, 4000 ! expect: "may assign `n`"
      call add(v(j), n, .false.)
    end do
  end subroutine
end subroutine

subroutine dangling(v, is_used, none)
  type large
    real :: x = 2, rest(1000000)
  end type
  type(large), pointer :: p, q
  real v(4000)
  logical is_used
  allocate (q)
  p => q
  do i = 1, 4000 ! expect: parallel
    v(i) = v(i) * p%x
    if (is_used) v(i) = p%x
  end do
  deallocate (q)
  do i = 1, 4000 ! expect: "the pointer `p`"
    if (is_used) v(i) = p%x
  end do
  do i = 1, 4000 ! expect: "the pointer `p`"
    if (.not. is_used) cycle
    v(i) = p%x
  end do
  do i = 1, 4000 ! expect: "the pointer `p`"
    v(i) = merge(p%x, v(i), is_used)
  end do
  do i = 1, none ! expect: parallel
    v(i) = p%x
  end do
end subroutine

real function once(x)
  once = x
end function

real function twice(x)
  twice = 2 * x
end function

real function renamed(x) bind(c, name='elsewhere')
  renamed = x
end function

real function usurper(x) bind(c, name='renamed_')
  usurper = 3 * x
end function

subroutine pointer_last(v)
  real v(4000)
  external once, twice
  pointer once
  real once, twice
  once => twice
  do i = 1, 4000 ! expect: "a call to `once`"
    v(i) = once(v(i))
  end do
end subroutine

subroutine pointer_first(v)
  real v(4000)
  real, pointer :: once
  real twice
  external once, twice
  once => twice
  do i = 1, 4000 ! expect: "a call to `once`"
    v(i) = once(v(i))
  end do
end subroutine

program access
  use forwarder
  real v(4000)
  call components(v)
  call read_only(v, 5)
  call dangling(v, command_argument_count() > 0, command_argument_count())
  call pointer_last(v)
  call pointer_first(v)
  do i = 1, 4000 ! expect: "a call to `renamed`"
    v(i) = renamed(v(i))
  end do
  do i = 1, 4000 ! expect: parallel
    v(i) = halved(v(i))
  end do
  print *, v(7), sum(v)
end program
