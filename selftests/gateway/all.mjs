// SPDX-License-Identifier: GPL-2.0
// All the tests share one guest, and run in this order.
import assert from 'node:assert/strict';
import test from 'node:test';
import { connect } from './clients.mjs';
import { endGuest } from './guest.mjs';

import './stories.mjs';
import './queues.mjs';
import './messages.mjs';
import './native.mjs';
import './moves.mjs';
import './polls.mjs';
import './deliveries.mjs';
import './signatures.mjs';
import './http.mjs';
import './query.mjs';
import './emulator.mjs';
import './process.mjs';

test('the guest ends with a clean kernel log, and the module unloads', async () => {
	const client = connect();

	// Much quicker than the rig, which starts a process for each.
	for (const QueueUrl of (await client.listQueues({})).QueueUrls)
		await client.deleteQueue({ QueueUrl });
	assert.equal(await endGuest(), 0);
});
