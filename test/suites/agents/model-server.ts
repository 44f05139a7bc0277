// A model that follows a script, in the wire formats of the OpenAI Responses API and the Anthropic Messages API.
import { createServer } from 'node:http'

/**
 * `steps` are played in order, and then the model says "done". A step is one of:
 * - `{shell}`: run a command
 * - `{write, content}`: write the file whose absolute path in the prompt ends in `write`
 * - `{hang: true}`: never answer
 * - `{status}`: answer with that HTTP error
 */
export function serveModel(steps) {
  const requests = []
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString()
    const reply = { '/v1/responses': responsesEvents, '/v1/messages': messagesEvents }[request.url.split('?')[0]]
    if (!reply || request.method !== 'POST') return response.writeHead(404).end()
    const { authorization, 'x-api-key': key = authorization?.replace('Bearer ', '') } = request.headers
    const parsed = JSON.parse(body)
    requests.push({ key, model: parsed.model, body })
    const done = body.match(/"type":"(tool_result|\w+_call_output)"/g)?.length ?? 0
    const step = steps[done]
    if (step?.hang) return
    if (step?.status) {
      const error = { type: 'authentication_error', message: 'The key was refused' }
      return response
        .writeHead(step.status, { 'content-type': 'application/json' })
        .end(JSON.stringify({ type: 'error', error }))
    }
    const path = step?.write && body.match(/\/[^\s"'`\\]+/g).findLast((each) => each.endsWith(step.write))
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    for (const event of reply(step && { ...step, path }, requests.length, parsed.model)) {
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
    }
    response.end()
  })
  return new Promise((resolve) =>
    server.listen(0, '127.0.0.1', () => resolve({ url: `http://127.0.0.1:${server.address().port}`, requests })),
  )
}

function responsesEvents(step, id) {
  const cmd = step?.shell ?? `cat > '${step?.path}' <<'END_OF_FILE'\n${step?.content}\nEND_OF_FILE`
  const item = step
    ? { type: 'function_call', call_id: `c${id}`, name: 'exec_command', arguments: JSON.stringify({ cmd }) }
    : { type: 'message', role: 'assistant', id: `m${id}`, content: [{ type: 'output_text', text: 'done' }] }
  const usage = { input_tokens: 10, output_tokens: 5, total_tokens: 15 }
  return [
    { type: 'response.created', response: { id: `r${id}` } },
    { type: 'response.output_item.done', item },
    { type: 'response.completed', response: { id: `r${id}`, usage } },
  ]
}

function messagesEvents(step, id, model) {
  const input = step?.shell ? { command: step.shell } : { file_path: step?.path, content: step?.content }
  const block = step
    ? { type: 'tool_use', id: `toolu_${id}`, name: step.shell ? 'Bash' : 'Write', input: {} }
    : { type: 'text', text: '' }
  const delta = step
    ? { type: 'input_json_delta', partial_json: JSON.stringify(input) }
    : { type: 'text_delta', text: 'done' }
  const usage = { input_tokens: 10, output_tokens: 0 }
  return [
    {
      type: 'message_start',
      message: { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage },
    },
    { type: 'content_block_start', index: 0, content_block: block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: step ? 'tool_use' : 'end_turn' }, usage: { output_tokens: 5 } },
    { type: 'message_stop' },
  ]
}
