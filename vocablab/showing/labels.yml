# What a table or a plot calls each figure of a row.
acc_c: Acc-C
acc_s: Acc-S
acc_e: Acc-E
lost: Acc-C − Acc-S
delta_s: Acc-S − Acc-C
acc_universe: Among all names
drop: Drop
acc_open: Open classes
acc_new: Among open names
capture: Capture
area: Frontier area
capture_at_drop: Capture at a drop of 5
adversarial: Among V + S*
adversarial_own: Among V + own S*
all: All images
top5: In the top five
sure: Captured and sure
weighted: Weighted mean
train_loss: Loss on the shots
ood: OOD
sc: SC
open: Open
growth: OOD gain from more shots
