! A function in a module, for the symbolizer to name.
module geometry
contains
    integer function area(side)
        integer, intent(in) :: side
        area = side * side
    end function
end module

program shapes
    use geometry
    print *, area(command_argument_count())
end program
