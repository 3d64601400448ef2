// SPDX-License-Identifier: GPL-2.0
// Starting, stopping and setting up the gateway.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Queue, bodies, connect, redrivePolicy, refused } from './clients.mjs';
import { attempt, keyVariables, restartGateway, sh, sparePort, startGateway, stopGateway, withSpareGateway } from './guest.mjs';

test('a killed gateway loses no message, lease, setting or tag', async () => {
	await Queue.create('kept-dlq.fifo');
	const queue = await Queue.create('kept.fifo', {
		ContentBasedDeduplication: 'true', DeduplicationScope: 'messageGroup', MaximumMessageSize: '1024',
		FifoThroughputLimit: 'perMessageGroupId', RedrivePolicy: redrivePolicy('kept-dlq.fifo', 5),
		RedriveAllowPolicy: '{"redrivePermission":"allowAll"}', VisibilityTimeout: '600',
	});

	await queue.call('tagQueue', { Tags: { team: 'a' } });
	await queue.sendBatch(['leased', 'waiting'].map(MessageBody => ({ MessageBody, MessageGroupId: 'g' })));
	const [leased] = await queue.receive({ MaxNumberOfMessages: 1 }), before = await queue.attributes();

	await restartGateway('KILL');
	queue.client = connect();
	assert.deepEqual(await queue.attributes(), before);
	assert.deepEqual((await queue.call('listQueueTags')).Tags, { team: 'a' });
	await refused(queue.send('x'.repeat(1025), { MessageGroupId: 'g' }), 'InvalidParameterValue');
	assert.deepEqual(await queue.receive(), []);
	await queue.delete(leased);
	assert.deepEqual(bodies(await queue.receive()), ['waiting']);
});

test('a gateway that is told to stop answers its long polls', async () => {
	const queue = await Queue.create('farewell', {}, connect()), waiting = queue.receive({ WaitTimeSeconds: 20 });

	await queue.untilPolled(1);
	assert.equal(await restartGateway('TERM'), 0);
	assert.deepEqual(await waiting, []);
});

test('by default it listens on the loopback alone', async () => {
	const output = await sh(`${keyVariables} unshare -n sh -c 'ip link set lo up; mkfifo alone
		sqsq-gateway >alone & read -r line <alone; netstat -ltn; kill $!'`);

	assert.deepEqual(output.match(/\S+:\d+/g), ['127.0.0.1:9324']);
});

test('it makes a key once, keeps it private, and prints how to use it', async () => {
	const file = '/work/.local/state/sqsq/gateway-key';

	await sh('sqsq-gateway --setup');
	const key = await sh(`cat ${file}`), spare = await startGateway('sqsq-gateway --listen 0.0.0.0:9325');
	const [accessKeyId, secretAccessKey] = key.match(/(?<== ).*/g);

	try {
		await connect(sparePort, { credentials: { accessKeyId, secretAccessKey } }).listQueues({});
		await refused(connect(sparePort).listQueues({}), 'InvalidClientTokenId');
	} finally {
		await stopGateway(spare);
	}
	assert(spare.printed.includes(`AWS_SHARED_CREDENTIALS_FILE='${file}'`));
	assert(!spare.printed.includes(secretAccessKey));
	assert.equal(await sh(`stat -c %a ${file}`), '600');
	assert.notEqual(await sh('sqsq-gateway --setup --key-file second >/dev/null; cat second'), key);
	assert.match((await attempt(`chmod 644 ${file}; sqsq-gateway --setup`)).output, /other users have access/);
});

test('the region and the account are options', () =>
	withSpareGateway('--region eu-west-1 --account 123456789012', async () => {
		const queue = await Queue.create('abroad', {}, connect(sparePort));

		assert.equal(queue.QueueUrl, `http://127.0.0.1:${sparePort}/123456789012/abroad`);
		assert.equal((await queue.attributes()).QueueArn, 'arn:aws:sqs:eu-west-1:123456789012:abroad');
	}));

test('a bad start names its cause', async () => {
	for (const [status, pattern, command] of [
		[2, /--listen takes/, 'sqsq-gateway --listen 127.0.0.1'],
		[2, /--listen takes/, 'sqsq-gateway --listen 127.0.0.1:9x'],
		[2, /--account takes/, 'sqsq-gateway --account 12'],
		[2, /--mode takes/, 'sqsq-gateway --mode 0777'],
		[2, /--timeout takes/, 'sqsq-gateway --timeout 0'],
		[2, /only on the loopback/, 'sqsq-gateway --emulator --listen 0.0.0.0:9326'],
		[2, /only on the loopback/, 'sqsq-gateway --emulator --listen [::]:9326'],
		[1, /set both/, 'AWS_ACCESS_KEY_ID=a sqsq-gateway'],
		[1, /cannot listen on 127.0.0.1:9324: Address already in use/, `${keyVariables} sqsq-gateway`],
		[1, /cannot use \/dev\/sqsq/, `${keyVariables} su carol -c '/work/sqsq-gateway --listen 127.0.0.1:9326'`],
	]) {
		const result = await attempt(command);

		assert.match(result.output, pattern);
		assert.equal(result.status, status);
	}
});
