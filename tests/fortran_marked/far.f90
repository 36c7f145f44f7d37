function far(i)
  real(8) :: far, table(10000)
  do j = 1, 10000
    table(j) = sqrt(real(i + j, 8))
  end do
  far = table(1 + mod(37 * i, 10000)) / 100
  if (mod(i, 111) == 0) print *, 'far', i
end function

subroutine twice(i, v)
  real(8) :: v
  v = 2 * i
end subroutine
