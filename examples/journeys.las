% Which journeys does a traveller prefer? The answer is a set of weak constraints:
% things to avoid, each on a level, where a higher level always matters more.

% A weak constraint may test a leg's mode, its length and whether it is unlit.
#modeo(1, mode(var(leg), const(transport)), (positive)).
#modeo(1, length(var(leg), var(metres)), (positive)).
#modeo(1, unlit(var(leg)), (positive)).
#constant(transport, walk).
#constant(transport, bus).
#maxv(2).

% It charges 1 for each such leg, or the leg's length, on one of three levels.
#weight(1).
#weight(metres).
#maxp(3).

% Each journey is the context of an example.
#pos(stroll, {}, {}, { mode(1,walk). length(1,600). }).
#pos(hike, {}, {}, { mode(1,walk). length(1,4000). }).
#pos(alley, {}, {}, { mode(1,walk). length(1,300). unlit(1). }).
#pos(direct, {}, {}, { mode(1,bus). length(1,5000). }).
#pos(night_bus, {}, {}, { mode(1,bus). length(1,3000). unlit(1). }).
#pos(far_stop, {}, {}, { mode(1,walk). length(1,900). mode(2,bus). length(2,1500). }).
#pos(near_stop, {}, {}, { mode(1,walk). length(1,200). mode(2,bus). length(2,6000). }).
#pos(one_change, {}, {}, { mode(1,bus). length(1,1000). mode(2,bus). length(2,1200). }).

% The traveller's choices. `<` says that the first journey is preferred, and `=` that
% neither is.
#brave_ordering(stroll, hike, <).
#brave_ordering(hike, direct, <).
#brave_ordering(direct, night_bus, =).
#brave_ordering(direct, near_stop, <).
#brave_ordering(near_stop, far_stop, <).
#brave_ordering(far_stop, one_change, <).
#brave_ordering(one_change, alley, <).
