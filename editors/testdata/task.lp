bird(tweety).
#modeh(flies(var(bird))).
