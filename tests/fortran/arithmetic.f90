! Each place where gfortran's arithmetic differs from what C would write.
program arithmetic
  use iso_fortran_env, only: real64
  implicit none
  integer, parameter :: n = 999, dp = selected_real_kind(12)
  real(dp), parameter :: pi = 4 * atan(1.0_dp), tenth = 0.1
  real(real64) :: x(n), y(n), r(n, 20), g, big
  real :: s(n), t(n, 3)
  integer :: k(n), m(n, 13), i
  logical :: l(n), flag
  complex(dp), parameter :: unit = (0, 1)
  complex(dp) :: z(n), w(n, 8), c
  complex :: v(n)

  g = 2
  big = 1d16
  flag = .false.
  do i = 1, n ! expect: parallel
    x(i) = (i - 500) / 7d0
    y(i) = 0.3 + i * tenth
    s(i) = i / 9.
    k(i) = i - 400
  end do
  do i = 1, n ! expect: parallel
    r(i, 1) = -x(i)**2 + y(i)**3 - y(i)**(-2) + y(i)**4
    r(i, 2) = (x(i) + big) - big + x(i) * (y(i) * 3.1)
    r(i, 3) = max(x(i), y(i), 2d0) + min(x(i), -1d0)
    r(i, 4) = mod(x(i), y(i)) + sign(y(i), x(i)) + sign(1d0, -0d0 * y(i))
    r(i, 5) = y(i)**1.7d0 + 2**x(i) * 1d-30
    r(i, 6) = anint(x(i) * 3.5d0) + aint(x(i)) + dim(x(i), y(i))
    r(i, 7) = 1 / 3 + 1. / 3 + 1d0 / 3 + k(i) / 2 + s(i) * 0.1 + real(x(i))
    r(i, 8) = sqrt(y(i)) * sin(pi / 7) * exp(g)
  end do
  do i = 1, n ! expect: parallel
    t(i, 1) = s(i)**2 / 3 + k(i) + sqrt(s(i))
    t(i, 2) = x(i) * s(i)
    t(i, 3) = merge(s(i), -s(i), k(i) > 0 .neqv. flag)
    m(i, 1) = mod(k(i), 7) + 10 * modulo(k(i), -7)
    m(i, 2) = nint(k(i) / 2d0)
    m(i, 3) = floor(x(i)) + 1000 * ceiling(x(i))
    m(i, 4) = sign(k(i), 3 - i) + abs(k(i))
    m(i, 5) = x(i)
    m(i, 6) = k(i)**3 / 5
    m(i, 7) = ieor(iand(k(i), 12), ior(i, 3))
    m(i, 8) = max(k(i), 3) - min(k(i), -3)
    m(i, 9) = int(s(i))
    l(i) = .not. (x(i) > 0 .and. 1.eq.mod(i, 2)) .or. flag
  end do
  do i = 1, n
    r(i, 9) = y(i)**g
  end do
  do i = 1, n ! expect: parallel
    r(i, 10) = y(i)**7 + x(i)**5
    r(i, 11) = y(i)**(-13) * y(i)**23 * y(i)**31 / y(i)**27
    r(i, 12) = y(i)**(-2_8) + y(i)**(-3_8)
    r(i, 13) = y(i)**6_8 + s(i)**9
    r(i, 14) = y(i)**(k(i) / 30) * (-1)**i
    r(i, 15) = modulo(x(i), -y(i) / 9) + modulo(real(k(i), dp), 4d0)
    r(i, 16) = y(i)**int(k(i) / 30, 8) + epsilon(s) * tiny(s) * huge(s)
    m(i, 10) = (k(i) / 90)**mod(k(i), 5) + 2**mod(i, 20)
    m(i, 11) = ieor(ishft(k(i), mod(k(i), 33)), not(i))
    m(i, 12) = merge(1, 0, mask=btest(k(i), mod(i, 32)))
    m(i, 13) = ieor(ibset(shiftl(k(i), mod(i, 33)), 31), ibclr(shiftr(k(i), mod(i, 33)), 2))
  end do
  c = (0.3d0, -1.7d0)
  do i = 1, n ! expect: parallel
    z(i) = cmplx(x(i), y(i), dp) / cmplx(y(i) - 9, k(i), dp)
    v(i) = cmplx(x(i), y(i)) * (1.5, 2) / cmplx(s(i), 3)
    w(i, 1) = z(i) * c + conjg(z(i))**2 - c * c / (c + 1)
    ! A real operand becomes complex first, which shows in the signs of zeros.
    w(i, 2) = cmplx(-0d0 * x(i), -0d0 * k(i), dp) * x(i)
    w(i, 3) = cmplx(x(i), -0d0 * k(i), dp) / (-y(i)) + 1
    w(i, 4) = y(i) - z(i) * unit / 3 + v(i) * x(i)
    ! Squares of these parts would overflow.
    w(i, 5) = z(i) / cmplx(1d200 * x(i), 1d199, dp)
    w(i, 6) = sqrt(z(i)) + exp(unit * x(i))
    w(i, 7) = merge(-z(i), c, z(i) /= c)
    w(i, 8) = dot_product(cmplx(x(1:20), y(i), dp), cmplx(y(1:20), x(i), dp))
    r(i, 17) = abs(z(i)) + real(z(i)) * aimag(v(i))
    r(i, 18) = z(i)
  end do
  ! Zeros of both signs, and NaNs.
  x = 0 * x / k(n:1:-1)
  do i = 1, n ! expect: parallel
    r(i, 19) = max(0d0, x(i))
    r(i, 20) = min(x(i), 0d0)
  end do
  print '(4z17)', r, z, w
  print '(8z9)', t, m, v
  print *, l
end program
