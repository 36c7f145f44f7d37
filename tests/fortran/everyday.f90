! Components, associate names and optional arguments within loops.
module vectors
  type vector
    real(8) x, y, tail(2)
  end type
contains
  subroutine weigh(a, w)
    real(8) a(4000)
    real(8), optional :: w(4000)
    do i = 1, 4000 ! expect: parallel
      a(i) = a(i) + i
      if (present(w)) a(i) = a(i) * w(i)
    end do
  end subroutine

  subroutine double(x)
    real(8) x
    x = 2 * x
  end subroutine
end module

program everyday
  use vectors
  type(vector) p(4000), t
  type(vector), target :: aimed
  type(vector), pointer :: aim
  real(8) a(4000), w(4000)
  complex(8) z(4000)
  a = 1
  w = 0.3d0
  call weigh(a)
  call weigh(a, w)
  z = cmplx(a, 2 * a, 8)
  print *, sum(a)
  do i = 1, 4000 ! expect: parallel
    z(i)%re = sqrt(z(i)%im)
    z(i)%im = i
  end do
  print *, sum(z)
  do i = 1, 4000 ! expect: parallel
    associate (q => p(i), next => i + 1, all => a)
      q%y = all(i) * next
      q%x = sqrt(q%y)
      associate (ends => q%tail)
        ends = next
        ends(2) = q%x
      end associate
    end associate
  end do
  print *, sum(p%x), sum(p%y), sum(p%tail(1)), sum(p%tail(2))
  do i = 1, 3999 ! expect: "an `ASSOCIATE` of `q`"
    k = i
    associate (q => a(k))
      k = k + 1
      q = k
    end associate
  end do
  do i = 1, 4000 ! expect: "an `ASSOCIATE` of `old`"
    associate (old => 2 * a(i))
      a(i) = 0
      w(i) = old
    end associate
  end do
  print *, sum(a), sum(w)
  do i = 1, 4000 ! expect: parallel
    t%x = p(i)%y * 2
    call double(t%x)
    p(i)%x = sqrt(t%x)
  end do
  print *, sum(p%x), t%x
  associate (m => size(a))
    do i = 1, m ! expect: parallel
      a(i) = a(i) / m
    end do
  end associate
  print *, sum(a)
  aim => aimed
  do i = 1, 4000 ! expect: "an assignment to `aimed%x`"
    aimed%x = i
    a(i) = aim%x
  end do
  print *, sum(a)
end program
