// SPDX-License-Identifier: GPL-2.0
// The Query protocol on the wire. `make test-debian-clients` runs real clients of it.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Queue, arn, bodies, exchange, md5, range, raw, redrivePolicy, text, texts } from './clients.mjs';
import { sh } from './guest.mjs';

const post = (form, options) => raw(null, typeof form === 'string' ? form : `${new URLSearchParams(form)}`, options);
const get = (query, options) => raw(null, '', { method: 'GET', query, ...options });
const outcome = response => [response.status, texts(response, 'Code')[0]];

function assertDocument(response, root, content) {
	const id = /^x-amzn-RequestId: (.*)\r$/m.exec(response.head)[1];

	assert.match(response.head, /^Content-Type: text\/xml\r$/m);
	assert.equal(response.body, `<?xml version="1.0"?>\n<${root} xmlns="http://queue.amazonaws.com/doc/2012-11-05/">` +
		     `${content.replace('@', `<RequestId>${id}</RequestId>`)}</${root}>\n`);
}

test("Query replies and errors have SQS's shape", async () => {
	const metadata = '<ResponseMetadata>@</ResponseMetadata>';

	assertDocument(await post('Action=CreateQueue&Version=2012-11-05&QueueName=form&Tag.1.Key=k&Tag.1.Value=' +
				  '&Attribute.Name=VisibilityTimeout&Attribute.Value=600'), 'CreateQueueResponse',
		       `<CreateQueueResult><QueueUrl>http://gateway/000000000000/form</QueueUrl></CreateQueueResult>${metadata}`);
	assertDocument(await post('Action=GetQueueAttributes&QueueUrl=form&AttributeName.1=VisibilityTimeout'), 'GetQueueAttributesResponse',
		       '<GetQueueAttributesResult><Attribute><Name>VisibilityTimeout</Name><Value>600</Value></Attribute>' +
		       `</GetQueueAttributesResult>${metadata}`);
	assertDocument(await post('Action=ListQueueTags&QueueUrl=form'), 'ListQueueTagsResponse',
		       `<ListQueueTagsResult><Tag><Key>k</Key><Value></Value></Tag></ListQueueTagsResult>${metadata}`);
	assertDocument(await post('Action=ReceiveMessage&QueueUrl=form&AttributeNames=&New.1.Thing=x'), 'ReceiveMessageResponse',
		       `<ReceiveMessageResult/>${metadata}`);
	assertDocument(await post('Action=UntagQueue&QueueUrl=form&TagKey.1=k'), 'UntagQueueResponse', metadata);
	assertDocument(await post('Action=PurgeQueue&QueueUrl=missing'), 'ErrorResponse',
		       '<Error><Type>Sender</Type><Code>AWS.SimpleQueueService.NonExistentQueue</Code>' +
		       '<Message>The queue missing does not exist.</Message><Detail></Detail></Error>@');
});

test("a GET works, and a queue's path names it unless QueueUrl does", async () => {
	const queue = await Queue.create('by-path'), MessageBody = "a b+c&d=%41 ~*'é😀\r\n";

	for (const path of ['/000000000000/by-path', '/000000000000/by-path/', '/queue/by-path'])
		assert.deepEqual(texts(await get({ MessageBody, Action: 'SendMessage' }, { path }), 'MD5OfMessageBody'), [md5(MessageBody)]);
	await post({ MessageBody, QueueUrl: 'by-path' }, { path: '/queue/form', query: { Action: 'SendMessage' } });
	assert.deepEqual(bodies(await queue.receive()), range(4).map(() => MessageBody));
	assert.deepEqual(outcome(await get({ Action: 'ListQueues' }, { path: '/queue/form' })), [400, 'InvalidAction']);
	assert.deepEqual(outcome(await get({ Action: 'PurgeQueue' })), [400, 'MissingParameter']);
});

test('entries go by their numbers, in whatever order they come', async () => {
	const queue = await Queue.create('numbered.fifo', { ContentBasedDeduplication: 'true' });
	const entry = i => Object.entries({ Id: i, MessageBody: i, MessageGroupId: 'g', 'MessageAttribute.1.Name': 'a.b',
					    'MessageAttribute.1.Value.DataType': 'String', 'MessageAttribute.1.Value.StringValue': i })
		.map(([name, value]) => [`SendMessageBatchRequestEntry.${i + 1}.${name}`, value]);
	const sent = await post([['Action', 'SendMessageBatch'], ['QueueUrl', queue.name], ...range(10).flatMap(entry)].sort().reverse());

	assert.equal(sent.body.match(/<SendMessageBatchResultEntry><Id>/g).length, 10);
	assert.deepEqual((await queue.receive()).map(message => [message.Body, message.MessageAttributes]),
			 range(10).map(i => [`${i}`, { 'a.b': text(`${i}`) }]));
});

test('a long poll is answered in XML, where text stays text', async () => {
	const queue = await Queue.create('markup'), waiting = get({ Action: 'ReceiveMessage', QueueUrl: 'markup', WaitTimeSeconds: '20' });

	await queue.untilPolled(1);
	await queue.send('</Body>&amp;]]>\r\né');
	assert.deepEqual(texts(await waiting, 'Body'), ['&lt;/Body&gt;&amp;amp;]]&gt;&#13;\né']);
	await sh("printf '\\377\\001' | sqsq send markup");
	assert.match((await get({ Action: 'ReceiveMessage', QueueUrl: 'markup' })).body, /<Body>\/wE=<.*<Name>SqsqBodyEncoding</);
	assert.match(texts(await post('Action=DeleteMessage&QueueUrl=markup&ReceiptHandle=%3C%1B%FF%00'), 'Message')[0],
		     /^'&lt;\ufffd{3}' is not/);
});

test('move tasks work in the Query protocol', async () => {
	await Queue.create('form-dlq');
	await post({ Action: 'SetQueueAttributes', QueueUrl: 'form', 'Attribute.1.Name': 'RedrivePolicy',
		     'Attribute.1.Value': redrivePolicy('form-dlq', 1) });
	await post({ Action: 'StartMessageMoveTask', SourceArn: arn('form-dlq'), MaxNumberOfMessagesPerSecond: 5 });
	assert.match((await post({ Action: 'ListMessageMoveTasks', SourceArn: arn('form-dlq') })).body,
		     /<ListMessageMoveTasksResultEntry>.*<MaxNumberOfMessagesPerSecond>5<.*<StartedTimestamp>\d{13}</);
});

test('a malformed form is refused, and never cut short', async () => {
	const send = 'Action=SendMessage&QueueUrl=form&MessageBody=x';

	for (const [status, code, form] of [
		[400, 'InvalidMessageContents', `${send}%00y`],
		[400, 'InvalidMessageContents', `${send}%FF`],
		[400, 'MalformedInput', `${send}\0y`],
		[400, 'MalformedInput', `${send}&MessageBody=y`],
		[400, 'MalformedInput', `${send}&DelaySeconds=soon`],
		[400, 'InvalidParameterValue', `${send}&DelaySeconds=-1`],
		[400, 'InvalidParameterValue', `${send}&DelaySeconds=4294967297`],
		[400, 'MissingParameter', `${send}&MessageAttribute.1.Name=a`],
		[413, 'RequestEntityTooLarge', send + range(1024).map(i => `&a${i}`).join('')],
		[400, 'AWS.SimpleQueueService.EmptyBatchRequest', 'Action=SendMessageBatch&QueueUrl=form&Entries='],
		[400, 'InvalidAction', 'Action=GetCallerIdentity'],
		[404, undefined, 'QueueUrl=form'],
	])
		assert.deepEqual(outcome(await post(form)), [status, code], form);
	assert.equal(await new Queue('form').figure('sent'), 0);
});

test('the signature covers the method, the query string and the protocol', async () => {
	const query = { Action: 'GetQueueAttributes', QueueUrl: 'form' };
	const asForm = drop => ({ signing: { unsignableHeaders: new Set(['content-type']) }, spoil({ headers }) {
		headers['content-type'] = 'application/x-www-form-urlencoded';
		delete headers[drop];
	} });
	const json = { QueueUrl: 'form', Note: '&Action=DeleteQueue&QueueUrl=form&' };

	assert.deepEqual(outcome(await exchange('GET /?Action=ListQueues HTTP/1.1\r\nHost: a\r\n\r\n')), [403, 'MissingAuthenticationToken']);
	for (const spoil of [request => request.path = request.path.replace('GetQueueAttributes', 'DeleteQueue'),
		request => request.path += '&More', request => request.method = 'POST'])
		assert.deepEqual(outcome(await get(query, { spoil })), [403, 'SignatureDoesNotMatch']);
	assert.deepEqual(outcome(await post(query, { spoil: request => request.path += '?More=1' })), [403, 'SignatureDoesNotMatch']);
	assert.equal((await raw('GetQueueAttributes', json, asForm())).status, 404);
	assert.deepEqual(outcome(await raw('GetQueueAttributes', json, asForm('x-amz-target'))), [400, 'IncompleteSignature']);
	assert.equal((await get(query)).status, 200);
});
