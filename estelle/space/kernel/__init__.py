"""The compiled search. It is the same for every specification, and knows no Pascal.

Work goes in batches, in two stages, which `rounds` spreads over several threads. *Expanding* unpacks each
source, runs the schedule over the trees to find its offers, and applies their effects to copies of its row.
*Inserting* looks those rows up in the table, in order, so numbering never depends on timing. When a tree
has no branch for a source, the kernel notes where and returns; Python adds it, and that source is redone.
"""
