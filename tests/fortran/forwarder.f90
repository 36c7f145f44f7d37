module forwarder
  use forwarded, only: halved => half
end module
