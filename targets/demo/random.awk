# Returns a number between 0 and 1. Unlike rand(), it gives the same sequence from `seed` in every awk.
function next_random() {
  seed = seed * 16807 % 2147483647
  return seed / 2147483647
}
