! Heat spreads over a plate. Each process holds a strip of columns, and trades its edges with its
! neighbours. Try `parac run halo_exchange.f90`, also with `-n 4` or `--simulate 4`.
module plate
  use parac
  implicit none
  integer, parameter :: rows = 100, columns = 25, steps = 200
  integer, parameter :: from_left = 1, from_right = 2, heat_of = 100
contains
  subroutine strip()
    real(8) :: u(0:rows + 1, 0:columns + 1), heat, other
    integer :: me, last, step, sender
    me = parac_self()
    last = parac_count() - 1
    u = 0
    u(0, :) = 100
    do step = 1, steps
      if (me > 0) call parac_send(me - 1, from_right, u(1:rows, 1))
      if (me < last) call parac_send(me + 1, from_left, u(1:rows, columns))
      if (me > 0) call parac_receive(from_left, u(1:rows, 0))
      if (me < last) call parac_receive(from_right, u(1:rows, columns + 1))
      u(1:rows, 1:columns) = (u(:rows - 1, 1:columns) + u(2:, 1:columns) &
                            + u(1:rows, :columns - 1) + u(1:rows, 2:)) / 4
    end do
    heat = sum(u(1:rows, 1:columns))
    if (me > 0) then
      call parac_send(0, heat_of + me, heat)
      return
    end if
    do sender = 1, last
      call parac_receive(heat_of + sender, other)
      heat = heat + other
    end do
    print '(a, f0.3)', 'heat: ', heat
  end subroutine
end module

program halo_exchange
  use plate
  implicit none
  call parac_start(4, strip)
end program
