subroutine wrong(a, b, n, k)
  implicit none
  integer :: n, k, i, j
  real :: a(n), b(n, n), s, w(4)
  !$parac parallel ! error: `a` is written at line 7, and read at line 7 in a later iteration
  do i = 2, n
    a(i) = a(i - 1)
  end do
  !$parac parallel private(w) ! error: `a` is read at line 13, and written at line 13
  do i = 1, n - 2
    w(1) = i
    call other(w)
    a(i) = sin(s) + a(i + 2)
  end do
  !$parac parallel ! error: `w` is
  do i = 1, n
    do j = 1, 4
      w(j) = b(j, i)
    end do
    call other(w)
  end do
  !$parac parallel ! error: `s` is written at line 25, and read at line 25
  do i = 1, n
    call other(w)
    s = s + a(i)
  end do
  ! Only the user knows `k`, or that `n` is small.
  !$parac parallel
  do i = 1, n
    a(i) = a(i + k) + a(i + 100)
  end do
  !$parac parallel ! error: line 34 jumps out
  do i = 1, n
    if (a(i) > 0) exit
  end do
  !$parac parallel ! error: must count
  do while (s > 0)
  end do
  !$parac paralel ! error: is no directive
  do i = 1, n
  end do
  !$parac parallel private(w ! error: is no clause
  do i = 1, n
  end do
  !$parac parallel reduction(/: s) ! error: not by `/`
  do i = 1, n
  end do
  !$parac parallel private(q) ! error: no variable `q`
  do i = 1, n
  end do
  !$parac parallel private(s) reduction(+: s) ! error: listed twice
  do i = 1, n
  end do
  !$parac parallel reduction(iand: s) ! error: does not suit
  do i = 1, n
  end do
  !$parac serial ! error: right before a `DO`

  s = 0
end subroutine

subroutine through_calls(a, z, n)
  implicit none
  integer :: n, i
  real :: a(n), w(n)
  complex :: z(n)
  real, pointer :: p(:)
  !$parac parallel ! error: `w` is written at line 103 in `fill`
  do i = 1, n
    call fill(w, n, a(i))
    print *, sum(w)
  end do
  !$parac parallel ! error: `z` is written at line 75, and read at line 75
  do i = 2, n
    z(i) = sqrt(z(i - 1))
  end do
  !$parac parallel ! error: `a` is read at line 79, and written at line 79
  do i = n, 2, -1
    call follow(a(i), a(i - 1))
  end do
  !$parac parallel ! error: `table` is written at line 110 in `tabulate`
  do i = 1, n
    call tabulate(a(i))
  end do
  ! These are right.
  !$parac parallel
  do i = 2, n, 2
    call follow(a(i), a(i - 1))
    call fill(z(i:i)%re, 1, 0.0)
  end do
  !$parac parallel
  do i = 1, n
    allocate (p(2))
    p(1) = i
    print *, p(1)
  end do
contains
  subroutine fill(work, m, value)
    integer :: m, k
    real :: work(m), value
    if (value < 0) print *, value
    do k = 1, m
      work(k) = value
    end do
  end subroutine

  subroutine tabulate(value)
    real :: value, table(2)
    common /tables/ table
    table(1) = value
    print *, table
  end subroutine

  subroutine follow(new, old)
    real :: new, old
    new = old
    print *, new
  end subroutine
end subroutine
!$parac parallel ! error: right before a `DO`
