% Which house suits a buyer? Each answer set is a house that the budget allows.
% Try `las elicit` on a copy, as it appends your answers, or add `--ask improvement`.
%! options: --weights --max-wc-length=1

1 { kind(flat; terrace; semi; detached) } 1.
1 { bedrooms(1..5) } 1.
{ has(garden; garage; balcony; lift; study; solar) }.
{ near(park; school; shops; station) }.

% Each of these runs from 1 to 5.
1 { crime(1..5) } 1.
1 { noise(1..5) } 1.
1 { to_centre(1..5) } 1.
1 { to_parents(1..5) } 1.

% Prices are in tens of thousands.
price(kind, 6) :- kind(flat).      price(kind, 8) :- kind(terrace).
price(kind, 10) :- kind(semi).     price(kind, 13) :- kind(detached).
price(bedrooms, 2*N) :- bedrooms(N).
price(garden, 3) :- has(garden).   price(garage, 2) :- has(garage).
price(X, 1) :- has(X), X != garden, X != garage.
price(X, 1) :- near(X).
price(crime, 5-N) :- crime(N).     price(noise, 5-N) :- noise(N).
price(centre, 5-N) :- to_centre(N).

budget(30).
:- budget(B), #sum { P,Item : price(Item,P) } > B.

% What no market offers.
:- kind(flat), has(garden).
:- kind(flat), bedrooms(5).
:- kind(detached), to_centre(1).
:- near(station), noise(1).

#show kind/1. #show bedrooms/1. #show has/1. #show near/1.
#show crime/1. #show noise/1. #show to_centre/1. #show to_parents/1.

% The features: what a house has, and which thresholds it passes.
over(bedrooms, 1..N-1) :- bedrooms(N).
over(crime, 1..N-1) :- crime(N).
over(noise, 1..N-1) :- noise(N).
over(to_centre, 1..N-1) :- to_centre(N).
over(to_parents, 1..N-1) :- to_parents(N).

#modeo(kind(const(kind)), (positive)).
#modeo(has(const(extra)), (positive)).
#modeo(near(const(place)), (positive)).
#modeo(over(const(scale), const(step)), (positive)).
#constant(kind, (flat; terrace; semi; detached)).
#constant(extra, (garden; garage; balcony; lift; study; solar)).
#constant(place, (park; school; shops; station)).
#constant(scale, (bedrooms; crime; noise; to_centre; to_parents)).
#constant(step, 1..4).
#weight(1).
#maxp(1).

% A wish such as "a garden if no park is near" is the feature that counts its violation.
2 ~ :~ not near(park), not has(garden). [1@1, green]
2 ~ :~ over(crime, 2), not has(garage). [1@1, car]
2 ~ :~ over(to_centre, 2), not near(station). [1@1, commute]
2 ~ :~ kind(flat), not has(lift). [1@1, stairs]
