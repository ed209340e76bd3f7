# Prints synthetic ratings of films 1000 to 1499. A film's genre is its last digit, and each user
# loves one genre and dislikes another. `seed` varies the sample, not the preferences.

BEGIN {
  print "user,item,rating"
  for (user = 0; user < 400; ++user) {
    for (film = 1000; film < 1500; ++film) {
      if (next_random() > 0.15) continue
      preference = 1.5 * (film % 10 == user % 10) - 1.5 * (film % 10 == (user + 5) % 10)
      rating = int(2.6 + preference + film % 7 / 8 + next_random())
      printf "%d,%d,%d\n", user, film, (rating < 1 ? 1 : rating > 5 ? 5 : rating)
    }
  }
}
