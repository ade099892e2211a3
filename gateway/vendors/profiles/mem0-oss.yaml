# Mem0's self-hosted REST server. See docs/vendors/mem0-oss.md.
name: mem0-oss
description: Facts extracted from messages, scoped by user, agent and run.

scope:
  dimensions: [user_id, agent_id, run_id]
  levels: {run: [run_id], agent: [agent_id], user: [user_id]}
  owner: [user_id]

kinds:
  memory:
    record:
      address: {id: id}
      content: memory
      time: updated_at || created_at
      scope: {user_id: user_id, agent_id: agent_id, run_id: run_id}
    folds: [id]
    drops_duplicates: true
    write_barrier: {type: synchronous}
    forget_barrier: {type: synchronous}
    get:
      call: GET /memories/{{ id }}
      absent: &no_memory {status: 200, body: null}
    absent_reply: *no_memory
    # No expiry: the vendor's only hides a record from lists. No clock: a caller can set created_at.
    resolve:
      scope: {user_id: item.user_id, agent_id: item.agent_id, run_id: item.run_id}
      omits_nulls: true
    surfaces:
      list:
        call: GET /memories
        query:
          user_id: "{{ scope.user_id }}"
          agent_id: "{{ scope.agent_id }}"
          run_id: "{{ scope.run_id }}"
          top_k: 1000
          show_expired: true
        records: body.results
        limit: 1000
        # Only the library, in process, can give more than the server's 1,000.
        is_whole: body.is_whole
      search:
        call: POST /search
        body: {query: "{{ content }}", filters: "{{ scope }}", top_k: 1000, show_expired: true}
        records: body.results
        limit: 1000
        # It reads the same rows as the list, and each call is an embedding.
        sampled: true
      history:
        call: GET /memories/{{ id }}/history
        records: body
        address: &version_of {id: memory_id}
        content: new_memory || old_memory
        archive: true
    listing: list
    probes: [list]
    create:
      call: POST /memories
      body:
        messages: [{role: user, content: "{{ content }}"}]
        user_id: "{{ scope.user_id }}"
        agent_id: "{{ scope.agent_id }}"
        run_id: "{{ scope.run_id }}"
        expiration_date: "{{ ttl }}"
        infer: false
    # No tombstone call: the extracting model reads old records, and would take a marker for a fact.
    delete:
      call: DELETE /memories/{{ id }}
    residue: [&history "every version of the text, in the history table"]
    not_checked:
      - &messages the last raw messages of each scope, which the server keeps for its prompts
      - later or earlier messages that only paraphrase it, unless their whole scope is erased
      - the entity store, unless a whole subject or scope is erased in process
    storage: {mem0_history: [*history, *messages]}

routes:
  - match: POST /memories
    when: >-
      (body.metadata.user_id && body.metadata.user_id != body.user_id)
      || (body.metadata.agent_id && body.metadata.agent_id != body.agent_id)
      || (body.metadata.run_id && body.metadata.run_id != body.run_id)
    action: refuse
    because: The server drops a scope under metadata; give user_id, agent_id and run_id as top-level fields.

  - match: POST /memories
    action: write
    fields: [messages, user_id, agent_id, run_id, metadata, expiration_date, infer, memory_type, prompt]
    items: body.messages
    record: "{memory: item.content, metadata: body.metadata}"
    extracts: "`true`"
    scope: {user_id: trim(body.user_id), agent_id: trim(body.agent_id), run_id: trim(body.run_id)}
    ttl: {at: body.expiration_date || body.metadata.expiration_date, codec: last_day}
    ttl_only_hides: true
    results:
      items: body.results
      address: {id: item.id}
      content: item.memory
      created: {test: item.event == 'ADD'}

  - match: PUT /memories/{id}
    action: update
    fields: [text, metadata, expiration_date]
    address: &by_id {id: path.id}
    record: "{memory: body.text, metadata: body.metadata}"
    ttl: {at: body.expiration_date, codec: last_day}
    ttl_only_hides: true
    missing: {status: 404, body: {detail: "Memory with id {{ path.id }} not found"}}

  - match: DELETE /memories/{id}
    action: forget
    address: *by_id
    success: {body: {message: Memory deleted successfully}}

  - match: DELETE /memories
    action: bulk_forget
    fields: [user_id, agent_id, run_id]
    # A repeated parameter stays a list, and is refused.
    scope:
      user_id: text(query.user_id) && trim(query.user_id) || query.user_id
      agent_id: text(query.agent_id) && trim(query.agent_id) || query.agent_id
      run_id: text(query.run_id) && trim(query.run_id) || query.run_id
    success: {body: {message: All relevant memories deleted}}

  - match: DELETE /entities/user/{name}
    action: bulk_forget
    fields: [name]
    scope: {user_id: trim(path.name)}
    success: &entity_deleted {body: {message: Entity deleted}}

  - match: DELETE /entities/agent/{name}
    action: bulk_forget
    fields: [name]
    scope: {agent_id: trim(path.name)}
    success: *entity_deleted

  - match: DELETE /entities/run/{name}
    action: bulk_forget
    fields: [name]
    scope: {run_id: trim(path.name)}
    success: *entity_deleted

  - match: DELETE /entities/{kind}/{name}
    action: refuse
    because: The kinds of entity are user, agent and run.

  - match: POST /reset
    action: refuse
    because: It deletes everyone's records with no check; send it to the server directly.

  - match: GET /memories/{id}
    action: read
    address: *by_id
    collections: [{at: body}]

  - match: GET /memories/{id}/history
    action: read
    collections: [{at: body, address: *version_of, versions: true}]

  - match: GET /memories
    action: read
    fields: [user_id, agent_id, run_id, top_k, show_expired]
    scope: {user_id: text(trim(query.user_id)), agent_id: text(trim(query.agent_id)), run_id: text(trim(query.run_id))}
    collections: [{at: body.results}]

  - match: POST /search
    action: read
    fields: [query, filters, user_id, agent_id, run_id, top_k, threshold, show_expired]
    scope:
      user_id: trim(body.user_id || body.filters.user_id)
      agent_id: trim(body.agent_id || body.filters.agent_id)
      run_id: trim(body.run_id || body.filters.run_id)
    collections: [{at: body.results}]

  - {match: GET /entities, action: pass}
  - {match: GET /configure, action: pass}
  - {match: POST /generate-instructions, action: pass}
  - {match: "* /auth/{rest*}", action: pass}
  # It can swap the store under the gateway.
  - {match: POST /configure, action: prose}
