! Processes and messages. It has no code of its own: messages.c holds that.
module parac
  implicit none
  private
  public :: parac_start, parac_self, parac_count, parac_barrier, parac_send, parac_receive

  interface parac_start
    subroutine parac_fortran_start4(n, work)
      integer(4), intent(in) :: n
      interface
        subroutine work()
        end subroutine
      end interface
    end subroutine
    subroutine parac_fortran_start8(n, work)
      integer(8), intent(in) :: n
      interface
        subroutine work()
        end subroutine
      end interface
    end subroutine
  end interface

  interface
    integer(4) function parac_self() bind(c, name='parac_fortran_self')
    end function
    integer(4) function parac_count() bind(c, name='parac_fortran_count')
    end function
    subroutine parac_barrier() bind(c, name='parac_fortran_barrier')
    end subroutine
  end interface

  interface parac_send
    subroutine parac_fortran_send44(to, id, data) bind(c)
      integer(4), value :: to
      integer(4), value :: id
      type(*), intent(in) :: data(..)
    end subroutine
    subroutine parac_fortran_send48(to, id, data) bind(c)
      integer(4), value :: to
      integer(8), value :: id
      type(*), intent(in) :: data(..)
    end subroutine
    subroutine parac_fortran_send84(to, id, data) bind(c)
      integer(8), value :: to
      integer(4), value :: id
      type(*), intent(in) :: data(..)
    end subroutine
    subroutine parac_fortran_send88(to, id, data) bind(c)
      integer(8), value :: to
      integer(8), value :: id
      type(*), intent(in) :: data(..)
    end subroutine
  end interface

  interface parac_receive
    subroutine parac_fortran_receive4(id, data, count) bind(c)
      integer(4), value :: id
      type(*), intent(inout) :: data(..)
      integer(4), intent(out), optional :: count
    end subroutine
    subroutine parac_fortran_receive8(id, data, count) bind(c)
      integer(8), value :: id
      type(*), intent(inout) :: data(..)
      integer(8), intent(out), optional :: count
    end subroutine
  end interface
end module
