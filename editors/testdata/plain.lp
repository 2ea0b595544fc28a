% Not a task, though it mentions #pos(a, {}, {}).
#const n = 3.
p(1..n).
#show p/1.
