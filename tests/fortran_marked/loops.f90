! Loops that cannot be lifted, on the word of their directives.
module work
  implicit none
  integer :: calls = 0
  type cell
    real(8) :: mass
    integer :: tag
  end type
contains
  ! Its array is large enough for gfortran to make it static.
  subroutine smooth(i, value)
    integer, intent(in) :: i
    real(8) :: value, scratch(9000)
    integer :: j
    do j = 1, size(scratch)
      scratch(j) = 1d0 / (i + j)
    end do
    value = sum(scratch(::3))
    if (mod(i, 97) == 0) print *, 'passing', i, value
  end subroutine

  subroutine counted(value)
    real(8) :: value
    calls = calls + 1
    value = calls
  end subroutine

  real(8) function drawn(seed, spare)
    integer :: seed
    real(8) :: spare
    seed = mod(seed * 75 + 74, 65537)
    spare = seed / 2
    drawn = seed
    if (seed < 0) print *, seed
  end function

  pure function weight(i) result(text)
    integer, intent(in) :: i
    character(8) :: text
    write (text, '(i8)') i * i
  end function
end module

program loops
  use work
  implicit none
  integer, parameter :: n = 300
  real(8) :: a(n), b(n, 4), t, total, product, peak, row(5), bins(0:3), hidden
  real :: narrow
  complex(8) :: z
  type(cell) :: cells(n)
  integer :: i, j, hits, kept, order(n), last, none, place
  logical :: any_large
  character(8) :: label
  real(8), external :: far

  total = 0; product = 1; narrow = 0; z = 0; hits = 0; peak = -1; any_large = .false.; bins = 0
  !$parac parallel private(row) reduction(+: total, narrow, z, hits, bins) &  ! with a comment
  !$parac&  reduction(*: product) reduction(max: peak) reduction(.or.: any_large)
  do i = 1, n ! expect: parallel, "its directive"
    call smooth(i, t)
    row = t
    a(i) = sum(row) + far(i)
    total = total + a(i) - t / 3
    narrow = narrow + t + 0.1
    product = (1 + t / 100) * product
    z = z + cmplx(t, 1 / t, 8)
    if (t > 1.3d0) hits = hits + 1
    if (t > 1.2d0) bins(mod(i, 4)) = bins(mod(i, 4)) + t
    if (a(i) > peak) peak = a(i)
    any_large = any_large .or. t > 2
  end do
  print *, i, t, total, narrow, product, z, hits, peak, any_large, bins

  ! Nothing is listed, and what must keep its order does.
  kept = 0; last = 0; peak = 0
  !$parac parallel
  rows: do i = n, 1, -3 ! expect: parallel
    t = far(i)
    if (mod(i, 2) == 0) cycle rows
    do j = 1, 4
      b(i, j) = t * j
    end do
    if (mod(i, 5) == 0) then
      kept = kept + 1
      order(kept) = i
    end if
    if (i > 200) last = i
    if (t > peak) then
      peak = t
      place = i
    end if
    write (*, '(i4, f10.6)') i, t
  end do rows
  print *, i, kept, order(:kept), last, b(3, :), peak, place

  kept = 1
  !$parac parallel
  do i = 1, n ! expect: parallel
    t = far(i)
    a(i) = t + drawn(kept, peak)
  end do
  print *, kept, peak, sum(a)

  ! It learns that it is short, and then is long.
  total = 0
  do last = 1, 90
    !$parac parallel reduction(+: total)
    do i = 1, merge(n, 2, last == 80) ! expect: parallel
      if (last == 80) total = total + far(i)
    end do
  end do
  print *, total

  none = 0
  !$parac parallel
  do i = 5, none ! expect: parallel
    a(i) = far(i)
  end do
  print *, i

  total = 0
  !$parac parallel reduction(+: total)
  do i = 1, n ! expect: parallel
    block
      real(8) :: own
      own = far(i)
      do j = 1, 200
        total = total + own / j
      end do
    end block
  end do
  print *, total

  i = -7
  do concurrent (i = 1:n, j = 1:4, mod(i, 3) /= 1) ! expect: parallel, "DO CONCURRENT"
    label = weight(i + j)
    b(i, j) = len_trim(adjustl(label))
  end do
  print *, b(2::3, :)

  do concurrent (i = 1:n) ! expect: "`row` is written"
    row(1) = len_trim(adjustl(weight(i)))
    cells(i) = cell(row(1), i)
  end do
  print *, cells(n)

  do concurrent (i = 1:n) ! expect: "scratch"
    row(1 + mod(i, 5)) = len_trim(adjustl(weight(i)))
    a(i) = row(1 + mod(i, 5))
  end do
  print *, sum(a)

  !$parac parallel
  do i = 1, n ! expect: "`counted` assigns `calls`"
    call counted(a(i))
  end do
  print *, a(n)

  !$parac parallel
  do i = 1, n ! expect: "`peek` names `hidden`"
    hidden = i
    call peek(a(i))
  end do
  print *, sum(a)

  call random_seed(put=[(i, i=1, 64)])
  !$parac parallel
  do i = 1, n ! expect: "random"
    call random_number(a(i))
  end do
  print *, sum(a)

  !$ print *, 'a comment'
  !$parac parallel
  do i = 1, n
    t = far(i)
    if (i > 250) print *, i
    if (i >= 260) stop
  end do
contains
  subroutine peek(value)
    real(8) :: value
    value = hidden
    if (hidden < 0) print *, hidden
  end subroutine
end program
