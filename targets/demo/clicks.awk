# Prints a synthetic log of app recommendations. Users and places each favor one family of apps, and
# a low battery makes any click less likely. `seed` varies the sample, not the preferences.

BEGIN {
  split("home work transit outdoors", places)
  print "user,app,place,battery,label"
  for (row = 0; row < 20000; ++row) {
    user = int(next_random() * 100); app = int(next_random() * 60); place = int(next_random() * 4); battery = next_random()
    score = 3 * (user % 5 == app % 5) + 1.5 * (app % 4 == place) + 2 * battery - 3
    printf "user%d,app%d,%s,%.2f,%d\n", user, app, places[place + 1], battery,
           (next_random() < 1 / (1 + exp(-score)))
  }
}
