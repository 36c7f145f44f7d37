! Two names for one piece of memory.
module cells
  implicit none
  integer, parameter :: n = 120
  type cell
    real(8) :: x, v(2)
    integer :: count
  end type
  type, extends(cell) :: heavy
    real(8) :: mass(4)
  end type
  type mesh
    real(8), pointer :: u(:)
    real(8) :: step
  end type
  real(8), target :: shared(n)
contains
  subroutine through_dummy(a)
    real(8), target :: a(:)
    integer :: i
    do i = 2, n
      a(i) = shared(i - 1) + 1
    end do
    a(2:) = shared(:n - 1) * 2
  end subroutine

  subroutine through_element(all, one)
    type(cell), target :: all(:), one
    integer :: i
    do i = 1, n
      all(i)%x = all(i)%x + one%x
    end do
  end subroutine

  subroutine of_any_class(all)
    class(cell) :: all(:)
    integer :: i
    do i = 1, n
      all(i)%v(2) = all(i)%x * i
    end do
  end subroutine
end module

program aliases
  use cells
  implicit none
  type(cell), target :: c(n)
  type(heavy) :: h(n)
  type(cell), pointer :: one
  type(mesh), pointer :: m
  real(8), target :: a(n, n), s
  real(8), pointer :: p(:), q(:), r(:, :), ps
  integer :: i

  do i = 1, n
    c(i)%x = i; c(i)%v = -i; c(i)%count = n; shared(i) = i; h(i)%x = i
    a(:, i) = i
  end do
  one => c(7)
  do i = 1, n ! expect: parallel
    c(i)%x = c(i)%x + one%x
  end do
  print '(4z17)', c%x
  p => c(n:1:-1)%x
  do i = 1, n
    p(i) = p(i) + sqrt(one%x)
  end do
  print '(4z17)', c%x
  associate (first => one%x)
    do i = 1, n
      c(i)%x = c(i)%x + first
    end do
  end associate
  print '(4z17)', c%x
  call through_element(c, c(9))
  print '(4z17)', c%x
  allocate (m)
  m%u => shared
  m%step = 0.1d0
  do i = 1, n ! expect: parallel
    m%u(i) = m%u(i) * m%step
  end do
  call through_dummy(shared)
  print '(4z17)', shared
  h%v(2) = 0
  call of_any_class(h)
  call of_any_class(c)
  print '(4z17)', h%v(2), c%v(2)
  p => a(3, :); q => a(:, 90)
  do i = 1, n
    p(i) = q(i) + i
  end do
  p = q(n:1:-1) + p
  r(0:n - 1, 0:0) => shared
  r(1:, 0) = shared(:n - 1) + 1
  r => a(n:1:-1, n:1:-1)
  a = r + 1 / a
  print '(4z17)', a, shared
  ps => s; s = 0
  do i = 1, n ! expect: "may change under another name"
    s = s + 1
    shared(i) = ps
  end do
  ps => shared(5)
  do i = 1, n
    shared(i) = shared(i) + ps
  end do
  print '(4z17)', shared
end program
