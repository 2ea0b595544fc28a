1 { drink(tea; juice) } 1.
{ pack(soup; ice; cake) }.
:- pack(soup), pack(ice).
#show drink/1. #show pack/1.
#show draw(1, 1, X) : drink(X).
1 ~ :~ drink(tea). [1@1, tea]
1 ~ :~ pack(soup). [1@1, soup]
1 ~ :~ pack(ice). [1@1, ice]
