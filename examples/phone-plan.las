% Which phone plan suits a customer? Each answer set is a plan that the company can sell.
% Try `las elicit` on a copy, as it appends your answers, or add `--ask improvement`.
%! options: --weights --max-wc-length=1

1 { gigabytes(1; 5; 20; 50; 200) } 1.
1 { minutes(0; 100; 500; 2000) } 1.
1 { months(1; 12; 24) } 1.
1 { phone(none; basic; middle; flagship) } 1.
1 { roaming(none; europe; world) } 1.
{ extra(music; films; sport; games; cloud; hotspot; insurance; rollover; fast; second_sim; watch; support) }.

% What each part costs a month.
fee(data, 2) :- gigabytes(1).      fee(data, 5) :- gigabytes(5).
fee(data, 9) :- gigabytes(20).     fee(data, 13) :- gigabytes(50).
fee(data, 20) :- gigabytes(200).
fee(calls, 2) :- minutes(100).     fee(calls, 4) :- minutes(500).
fee(calls, 7) :- minutes(2000).
fee(term, 5) :- months(1).         fee(term, 2) :- months(12).
fee(phone, 4) :- phone(basic).     fee(phone, 10) :- phone(middle).
fee(phone, 22) :- phone(flagship).
fee(roaming, 3) :- roaming(europe).  fee(roaming, 9) :- roaming(world).
fee(X, 3) :- extra(X).

bill_over(L) :- L = (30; 40; 50), #sum { F,Part : fee(Part,F) } > L.
:- #sum { F,Part : fee(Part,F) } > 65.

% The company's rules.
:- phone(flagship), months(1).
:- extra(insurance), phone(none).
:- extra(hotspot), gigabytes(1).

#show gigabytes/1. #show minutes/1. #show months/1. #show phone/1. #show roaming/1. #show extra/1.

% The features.
data_from(G) :- G = (5; 20; 50; 200), gigabytes(H), H >= G.
calls_from(M) :- M = (100; 500; 2000), minutes(N), N >= M.
tied_for(M) :- M = (12; 24), months(N), N >= M.

#modeo(extra(const(extra)), (positive)).
#modeo(phone(const(phone)), (positive)).
#modeo(roaming(const(area)), (positive)).
#modeo(data_from(const(gigabytes)), (positive)).
#modeo(calls_from(const(minutes)), (positive)).
#modeo(tied_for(const(months)), (positive)).
#modeo(bill_over(const(bill)), (positive)).
#constant(extra, (music; films; sport; games; cloud; hotspot; insurance; rollover; fast; second_sim; watch; support)).
#constant(phone, (none; basic; middle; flagship)).
#constant(area, (europe; world)).
#constant(gigabytes, (5; 20; 50; 200)).
#constant(minutes, (100; 500; 2000)).
#constant(months, (12; 24)).
#constant(bill, (30; 40; 50)).
#weight(1).
#maxp(1).

2 ~ :~ extra(films), not data_from(50). [1@1, streaming]
2 ~ :~ phone(flagship), not extra(insurance). [1@1, risk]
