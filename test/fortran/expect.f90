! Ends the program, and so the job, unless something holds.
subroutine expect(holds, what)
  logical, intent(in) :: holds
  character(*), intent(in) :: what
  if (holds) return
  print '(2a)', 'expected: ', what
  error stop 1
end subroutine
