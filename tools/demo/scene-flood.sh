# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
. ./stage.sh

FLOOD=500000 FEW=3

title "4. A fair queue: one tenant's flood does not bury another's message"
show "sqsq create shared"
show "yes spam | head -n $FLOOD | sqsq send shared --lines --group noisy"
quietly "sqsq send shared invoice --group quiet"

receives=0 body=''
while [ "$body" != invoice ] && [ "$receives" -lt "$FEW" ]; do
	receive "shared --delete"
	receives=$((receives + 1))
done
check "the quiet tenant's message was out in receive number $receives" message_is invoice
waiting=$(gauge shared visible)
check "$(commas "$waiting") messages that were sent before it are still waiting" \
	[ "$waiting" -eq $((FLOOD + 1 - receives)) ]
