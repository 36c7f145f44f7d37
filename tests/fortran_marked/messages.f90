module shared
  implicit none
  integer :: seed, results(0:4)
  real, allocatable :: on_host(:)
contains
  subroutine ring()
    use parac
    integer :: me, next, got, token
    integer(1) :: bytes(3)
    integer(8) :: long
    real(8) :: grid(4, 5), scratch(9000)
    real(10) :: wide(2)
    complex :: cube(2, 3, 2)
    me = parac_self()
    next = mod(me + 1, parac_count())
    grid = reshape([(100 * me + got, got=1, 20)], [4, 5])
    cube = cmplx(me, -me)
    scratch = me
    call parac_send(next, 1, grid(4:1:-2, ::2))
    call parac_send(next, 2_8, cube(:, 2, :))
    call parac_send(next, 3, int([me, 7], 1))
    call parac_send(next, 4, seed + int(me, 8))
    call parac_send(next, 5, [real(10) :: me, 0.5])
    call parac_send(next, 6, grid(1:0, :))
    call parac_barrier()
    call parac_receive(4, long)
    call parac_receive(3, bytes(3:1:-1), got)
    call parac_receive(2, cube(2, 1:3:2, :))
    call parac_receive(1, grid(2:3, 2:4))
    call parac_receive(5, wide)
    call parac_receive(6, grid(1:0, :))
    results(me) = nint(sum(scratch)) + int(long)
    ! The token puts the lines in order.
    if (me > 0) call parac_receive(9, token)
    print '(*(i0, 1x))', me, got, bytes(2:), nint(grid(2:3, 2)), nint(grid(3, 4)), nint(real(sum(cube))), nint(2 * sum(wide))
    if (next > 0) call parac_send(next, 9, 0)
  end subroutine

  subroutine fill()
    use parac
    on_host(parac_self()) = parac_self()
  end subroutine

  subroutine to_file()
    use parac
    if (parac_self() == 1) write (10, *) 41
  end subroutine

  subroutine mismatched()
    use parac
    real(8) :: two(2)
    if (parac_self() == 0) call parac_send(1, 1, [1.0, 2.0])
    if (parac_self() == 1) call parac_receive(1, two)
  end subroutine
end module

program messages
  use parac
  use shared
  implicit none
  integer :: round, value
  if (command_argument_count() > 0) then
    call parac_start(2, mismatched)
  end if
  do round = 1, 2
    seed = 10 * round
    print '(a, i0)', 'round ', round
    call parac_start(5, ring)
    print '(*(i0, 1x))', results
  end do
  allocate (on_host(0:3))
  if (allocated(on_host)) call parac_start(4, fill)
  open (10, status='scratch')
  call parac_start(2, to_file)
  rewind (10)
  read (10, *) value
  print '(*(i0, 1x))', nint(on_host), value
end program
