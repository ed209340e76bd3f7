# Prints a synthetic log of songs that were offered to users, and whether each was played. Users
# favor one of five genres, and songs with low numbers are more popular. `seed` varies the sample,
# not the preferences. The last users and songs occur only from row 40000 on.

BEGIN {
  print "user,song,label"
  for (row = 0; row < 40400; ++row) {
    user = int(next_random() ^ 3 * (row < 40000 ? 800 : 820))
    song = int(next_random() ^ 3 * (row < 40000 ? 500 : 510))
    score = 3 * (user % 5 == song % 5) - song / 100
    printf "user%d,%d,%d\n", user, 7000 + song, (next_random() < 1 / (1 + exp(-score)))
  }
}
