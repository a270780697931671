# Written and labelled by a language model, for the calibration: FactCC's claims copy, and these reword.
- source: A storm closed the harbour of Alesund on Tuesday, and ferries stayed in port for a second day. The
    harbour master, Ingrid Moe, said that waves had damaged two piers. She expects repairs to cost about 4 million
    kroner. Fishing crews fear that they will miss the start of the cod season. No one was hurt. The harbour
    last closed in 2011, when a cargo ship ran aground near its entrance.
  consistent:
  - Bad weather shut Alesund's harbour on Tuesday.
  - Two piers were damaged by waves.
  - Ingrid Moe expects repairs to cost about 4 million kroner.
  - There were no injuries.
  - Fishermen are worried about missing the beginning of the cod season.
  - Ferries did not sail.
  - A cargo ship ran aground in 2011.
  - Repairs will cost millions of kroner.
  inconsistent:
  - A storm closed the harbour of Alesund on Friday.
  - Waves damaged five piers.
  - Repairs will cost about 40 million kroner.
  - Several people were hurt.
  - A ferry ran aground in 2011.
  - The mayor has asked the government for help.
  - The harbour master said that waves had not damaged two piers.
  - A fire closed the harbour of Alesund on Tuesday.
- source: Norvik, the Swedish battery maker, said on Monday that it would buy its smaller rival Celltech for
    $2.1 billion. The deal is expected to close in March, if regulators approve it. Norvik's shares fell 6 percent,
    while Celltech's rose by a third. Chief executive Anna Berg said no factories would be shut. The company
    employs 8,000 people, most of them in Sweden and Poland. Last year it made a loss of $300 million.
  consistent:
  - Norvik plans to acquire Celltech for $2.1 billion.
  - Shares in Norvik dropped 6 percent.
  - Anna Berg said that no plants would close.
  - The deal needs the approval of regulators.
  - Norvik has 8,000 employees.
  - Norvik is buying a competitor.
  - Norvik lost $300 million last year.
  - Celltech's shares went up.
  inconsistent:
  - Celltech will buy Norvik for $2.1 billion.
  - Norvik's shares rose 6 percent.
  - Norvik would buy its smaller rival Celltech for $3.1 billion.
  - Regulators have approved the deal.
  - Anna Berg said factories would be shut.
  - Last year it made a profit of $300 million.
  - Celltech's shares fell 6 percent.
  - Norvik is a Danish battery maker.
- source: Police arrested a 34-year-old man on Sunday after a woman was stabbed outside a bar in Leeds. The
    victim, 28, was taken to hospital, where she is in a stable condition. Witnesses said the attacker fled
    on a bicycle. Detective Paul Grant thanked the public for their help. The bar will stay closed until Thursday.
    Officers are not looking for anyone else.
  consistent:
  - A man was arrested after a stabbing in Leeds.
  - The 28-year-old victim is stable in hospital.
  - The attacker escaped by bike, according to witnesses.
  - A woman was stabbed in Leeds.
  - The bar is shut until Thursday.
  - A 34-year-old man has been detained by police.
  inconsistent:
  - A woman was arrested after a man was stabbed in Leeds.
  - The victim died in hospital.
  - Police arrested a 28-year-old man on Sunday.
  - Witnesses said the attacker fled in a car.
  - Police arrested Paul Grant on Sunday.
  - Officers are looking for a second suspect.
- source: Researchers at Kyoto University found that people who slept less than six hours a night were twice
    as likely to catch a cold. The study followed 1,200 adults for three years. It was published in the journal
    Sleep on Wednesday. The lead author, Ken Sato, warned that the results do not prove that short sleep causes
    illness. Coffee made no difference.
  consistent:
  - Short sleepers are more likely to catch colds, a study found.
  - The study tracked 1,200 adults over three years.
  - The research appeared in Sleep on Wednesday.
  - Ken Sato is the lead author.
  - Coffee had no effect.
  inconsistent:
  - People who slept less were less likely to catch a cold.
  - The study followed 1,200 children for three years.
  - The results prove that short sleep causes illness.
  - Researchers at Tokyo University found that people who slept less than six hours a night were twice as likely
    to catch a cold.
  - The study was funded by a mattress company.
