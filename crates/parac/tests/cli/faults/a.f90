real a(99999)
do i = 1, 99999
  a(i) = 4. / (i + 1) / i
end do
print "(i0)", int(a(1))
end
