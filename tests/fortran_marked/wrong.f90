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
!$parac parallel ! error: right before a `DO`
