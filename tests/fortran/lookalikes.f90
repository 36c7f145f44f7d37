! Text that looks like something else. The first statement is no function's.
real functions(4000)
call calls_that_change_a_shape
call counts(functions, 4000, 3)
call counts(functions, 4000, -2)
call operators_and_bindings
call statements(functions)
data_copy: block
  do i = 1, 4000 ! expect: parallel
    functions(i) = functions(i) + i
  end do
end block data_copy
print *, sum(functions)
end

subroutine calls_that_change_a_shape
  real a(50), b(4, 7), c(7, 2)
  integer n(200)
  a = [(i, i = 1, 50)]
  b = 1
  c = 1
  do i = 1, 200 ! expect: "the call `size(pack("
    n(i) = size(pack(a, a > i))
  end do
  do i = 1, 200 ! expect: "the call `size(half(a))`"
    n(i) = n(i) + size(half(a))
  end do
  do i = 1, 200 ! expect: "the call `size(2 * matmul("
    n(i) = n(i) + size(2 * matmul(b, c))
  end do
  do i = 1, 200 ! expect: "the call `size(spread("
    n(i) = n(i) + size(spread([1, 2], 1, 3))
  end do
  do i = 1, 200 ! expect: "whose shape parac cannot tell"
    n(i) = n(i) + sum(spread(half(a), 2, 3))
  end do
  print *, n(1), n(30), n(200)
contains
  function half(a)
    real a(:), half(size(a) / 2)
    half = a(2::2)
  end function
end subroutine

subroutine counts(v, n, k)
  real v(n)
  if (k > 0) v = 0
  print *, k
  do i = merge(1, n, k > 0), merge(n, 1, k > 0), k ! expect: parallel
    v(i) = v(i) + i
  end do
  print *, sum(v)
  do it = 0, huge(it)
    do j = 1, n ! expect: parallel
      v(j) = sqrt(v(j) + j)
    end do
    if (it > 2) exit
  end do
end subroutine

subroutine operators_and_bindings
  interface operator(<)
    elemental logical function is_shorter(a, b)
      complex, intent(in) :: a, b
    end function
  end interface
  complex z(200)
  z = [(cmplx(i, -i), i = 1, 200)]
  k = 0
  do i = 1, 200 ! expect: "a defined operator"
    if (z(i) < (50., 3.)) k = k + 1
  end do
  print *, k
  call bound_type
end subroutine

elemental logical function is_shorter(a, b)
  complex, intent(in) :: a, b
  is_shorter = abs(a) < abs(b)
end function

module points
  type point
    integer(1) tag
    real(8) x, y
  contains
    procedure :: across
  end type
contains
  real(8) function across(p)
    class(point) p
    across = p%x
  end function

  pure subroutine place(p)
    type(point), intent(inout) :: p(:)
    do i = 1, size(p) ! expect: parallel
      p(i)%y = i
      p(i)%x = 2 * i
    end do
  end subroutine
end module

subroutine bound_type
  use points
  type(point) p(4000)
  call place(p)
  call place(p(4000:1:-3))
  print *, sum(p%x), sum(p%y)
end subroutine

subroutine statements(v)
  real v(4000)
  scaled(y) = y * x
  x = 3
  do i = 1, 4000 ! expect: parallel
    block
      real t
      t = i
      v(i) = v(i) + scaled(t)
    end block
  end do
  do i = 1, 4000 ! expect: "the statement function `scaled`"
    block
      real x
      x = i
      v(i) = v(i) + scaled(x)
    end block
  end do
  do i = 1, 4000 ! expect: "the statement `ERROR STOP`"
    if (v(i) < 0) error stop
  end do
  do i = 1, 4000 ! expect: "an arithmetic `IF`"
    if (v(i)) 1, 1, 2
1   v(i) = 1
2 end do
  x = sum(v(5:4:2)) + sum(v(4:5:-3)) ! expect: "the position in the array"
end subroutine
