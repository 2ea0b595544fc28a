% A space of more than 100,000 rules.
#modeh(p(const(n))).
#modeb(1, q(const(n)), (positive)).
#constant(n, 1..320).
#pos({p(1)}, {}, { q(1). }).
