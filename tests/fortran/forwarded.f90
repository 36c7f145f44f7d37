module forwarded
contains
  real function half(x)
    half = x / 2
  end function
end module
