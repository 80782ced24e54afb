"""What the grader and the checker say of a student's own code.

review     grades it, follows the judge's clue, and makes one screen of it all
commands   the command lines that repeat a failure
outputs    from a wrong output to the thread that wrote its first wrong value
words      the same for a teacher's assignment, whose outputs are any text
results    the arrays that the host fetches, in which those two look
launches   the same from a wrong launch, with what the program's own test says
story      tells what that thread did, and the threads that it had its values from
matrices   sums up a thread's reads by rows and columns
listing    quotes the code that ran, and the compiler's warnings
"""
