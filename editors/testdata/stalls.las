stall(a; b).

#modeh(open(var(stall))).
#modeb(keeper(var(stall))).
#modeb(empty(var(stall))).
#maxv(1).
#bias("penalty(1, head). penalty(1, body(L)) :- in_body(L).").

#pos(market, {open(a)}, {open(b)}, { keeper(a). keeper(b). empty(b). }).
#pos(holiday, {}, {open(a)}).
