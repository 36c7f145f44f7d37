! Marked loops as Fortran 2008 programs have them.
module particles
  implicit none
  type particle
    real(8) :: x, v
  end type
  type swarm
    integer :: n
    type(particle), allocatable :: each(:)
    real(8), allocatable :: energy(:)
  contains
    procedure :: measure, members
  end type
contains
  real(8) function slow(x)
    real(8), intent(in) :: x
    character(24) :: text
    write (text, '(es24.16)') x / 3
    read (text, *) slow
  end function

  subroutine place(i, it)
    integer, intent(in) :: i
    type(particle), intent(out) :: it
    it%x = slow(1d0 * i)
    it%v = slow(it%x)
  end subroutine

  integer function members(this)
    class(swarm), intent(in) :: this
    print *, 'asked once'
    members = this%n
  end function

  subroutine measure(this)
    class(swarm), intent(inout) :: this
    integer :: i
    !$parac parallel
    do i = 1, this%n ! expect: parallel
      this%energy(i) = slow(this%each(i)%v)
    end do
    associate (e => this%energy, p => this%each)
      !$parac parallel
      do i = 1, size(e) ! expect: parallel
        e(i) = e(i) + slow(p(i)%x)
      end do
    end associate
  end subroutine
end module

program modern
  use particles
  implicit none
  integer, parameter :: n = 2000
  type(swarm), target :: s
  type(particle) :: one
  type(particle), pointer :: p
  real(8), pointer :: column(:)
  real(8), target :: grid(3, n)
  real(8), allocatable :: work(:)
  real(8) :: a(n), t, v, total
  complex(8) :: z(2)
  character(12) :: label
  character(:), allocatable :: name
  integer :: i, k, status, lengths(n)

  s%n = n
  allocate (s%each(n), s%energy(n))
  !$parac parallel
  do i = 1, n ! expect: parallel
    call place(i, one)
    s%each(i) = particle(one%x, slow(one%v) + one%x)
  end do
  call s%measure()
  print *, one, sum(s%energy)

  !$parac parallel
  do i = 1, s%members() ! expect: parallel
    p => s%each(i)
    column => grid(:, i)
    p%x = slow(p%x) + p%v
    column = slow(p%x)
    column(2) = p%v
  end do
  print *, i, p%x, sum(s%each%x), sum(grid)

  label = 'before'
  !$parac parallel
  do i = 1, n ! expect: parallel
    write (label, '(i0)') i
    t = slow(1d0)
    read (label, *, iostat=status) k
    a(i) = t * k + status + len_trim(label)
  end do
  print *, label, status, sum(a)

  !$parac parallel
  do i = 1, n ! expect: parallel
    allocate (work(1 + mod(i, 7)))
    work = i
    z = slow(work(1))
    a(i) = slow(sum(work)) + size(work) + real(z(2))
    deallocate (work)
  end do
  print *, allocated(work), z, sum(a)

  !$parac parallel
  do i = 1, n ! expect: parallel, "line 110 waits"
    t = slow(1d0)
    name = repeat('x', mod(i, 9))
    lengths(i) = len(name)
  end do
  print *, name, sum(lengths)

  ! The bound is that from before the loop.
  lengths = 1
  !$parac parallel
  do i = 1, sum(lengths) / 2 ! expect: parallel
    lengths(i) = nint(slow(9d0))
  end do
  print *, i, sum(lengths)

  ! Each step rounds toward zero.
  k = 0
  !$parac parallel reduction(+: k)
  do i = 1, n
    k = k + slow(dble(mod(i, 9) - 4))
  end do
  print *, k

  ! Only another file sets `v`, and only a clause could say that it does so first.
  !$parac parallel
  do i = 1, n ! expect: parallel, "may change `v`"
    call twice(i, v)
    a(i) = slow(v)
  end do
  !$parac parallel private(v, work)
  do i = 1, n ! expect: parallel
    if (i < 9) work = [1d0]
    if (i < 9) deallocate (work)
    call twice(i, v)
    a(i) = a(i) + slow(v)
  end do
  print *, sum(a)

  total = 0
  block
    integer :: j
    real(8) :: own
    !$parac parallel private(own) reduction(+: total)
    do j = 1, n ! expect: parallel
      own = slow(a(j))
      total = total + own
    end do
  end block
  print *, total

  associate (same => t)
    !$parac parallel
    do i = 1, n ! expect: "`t`"
      t = slow(a(i))
      a(i) = same
    end do
  end associate
  print *, sum(a)

  total = 0
  !$parac parallel
  do i = 1, n ! expect: parallel, "waits"
    a(i) = slow(a(i))
    associate (mine => a(i), so_far => total, it => one)
      so_far = so_far / 2 + mine
      it%x = it%x / 2 + mine
    end associate
  end do
  !$parac parallel
  do i = 1, n ! expect: parallel, "waits"
    a(i) = slow(a(i))
    associate (it => one)
      call place(i, it)
      a(i) = slow(a(i)) + it%v
    end associate
  end do
  print *, total, one, sum(a)
end program
