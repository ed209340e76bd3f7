# Prints a synthetic log of who watched which of the films 1000 to 1199. A film's genre is its last
# digit, and users mostly stay with the genre of their previous film. `seed` varies the sample, not
# the preferences.

BEGIN {
  print "user,item,time"
  for (user = 0; user < 300; ++user) {
    for (time = 0; time < 20; ++time) {
      if (time == 0 || next_random() < 0.2) genre = int(next_random() * 10)
      printf "%d,%d,%d\n", user, 1000 + 10 * int(next_random() ^ 2 * 20) + genre, time
    }
  }
}
