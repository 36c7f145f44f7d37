! Dummy arrays that are read at subscripts which the data chooses.
subroutine upwind(nx, ny, wind, field, flux)
  implicit none
  integer :: nx, ny, i, j, donor
  real(8) :: wind(nx, ny), field(0:nx + 1, ny), flux(0:nx + 1, ny)
  do j = 1, ny ! expect: parallel
    do i = 1, nx
      if (wind(i, j) > 0) then
        donor = i - 1
      else
        donor = i + 1
      end if
      flux(i, j) = wind(i, j) * field(donor, j) / 3
    end do
  end do
end subroutine

program gathers
  implicit none
  integer, parameter :: nx = 203, ny = 150
  integer :: i, j, order(nx)
  real(8) :: wind(nx, ny), field(0:nx + 1, ny + 1), flux(0:nx + 1, ny)
  wind = reshape([((mod(i * j, 7) - 3d0, i = 1, nx), j = 1, ny)], shape(wind))
  field = reshape([(1d0 / i, i = 1, size(field))], shape(field))
  order = [(1 + mod(i * 37, nx), i = 1, nx)]
  flux = 0
  call upwind(nx, ny, wind, field, flux)
  call upwind(nx, 0, wind, field, flux)
  print '(z16)', sum(flux)
  ! The standard forbids this, but programs do it.
  call upwind(nx, ny, wind, field, field(0, 2))
  print '(z16)', sum(field)
  call shuffle(wind(nx:1:-1, :), flux(1:nx, :))
  call shuffle(field(1:nx, 1:ny:2), field(1:nx, 2:ny:2))
  call shuffle(flux(1:nx, :), wind)
  print '(z16)', sum(flux), sum(field), wind(7, 9)
contains
  subroutine shuffle(from, to)
    real(8) :: from(:, :), to(:, :)
    integer :: i, j
    do j = 1, size(to, 2) ! expect: parallel
      do i = 1, size(to, 1)
        to(i, j) = from(order(i), j) / 7 + i
      end do
    end do
  end subroutine
end program
