# Hindsight 1.2, the self-hosted server. See docs/vendors/hindsight.md.
name: hindsight
description: Documents in banks, the facts extracted from them, and the observations made of those facts.

scope:
  dimensions: [bank, tags, type]
  sets: [tags]
  filters: [type]
  levels: {bank: [bank]}
  owner: [bank]

kinds:
  document:
    prefix: "document:"
    record:
      # A reply's bank_id is not read, since a request may give the bank by an alias. The route's bank stands.
      address: &address {bank: bank, id: id}
      content: original_text
      stamp: updated_at
      time: updated_at
      whole: tags && sort(tags)
    write_barrier: &operation
      type: poll
      handle: body.operation_ids || body.operation_id
      without_handle: synchronous
      poll: {call: "GET /v1/default/banks/{{ scope.bank }}/operations/{{ handle }}"}
      done: {status: 200, body: {status: completed}}
      failed: {status: 200, test: "contains(['failed', 'cancelled'], body.status)"}
    forget_barrier: &at_once {type: synchronous}
    get:
      call: GET /v1/default/banks/{{ bank }}/documents/{{ id }}
      absent: &no_document {status: 404, body: {detail: Document not found}}
    absent_reply: *no_document
    resolve:
      scope: {tags: item.tags}
      written_at: item.created_at
    surfaces:
      list: &list
        call: GET /v1/default/banks/{{ scope.bank }}/documents
        query: {limit: 1000}
        records: body.items
        limit: 1000
        pager: {type: offset, at: query.offset, size_at: query.limit}
        absent: {status: 404, test: "starts_with(body.detail, 'Bank ')"}
        narrow: {query.q: "{{ id }}"}
      facts: &memories
        <<: *list
        call: GET /v1/default/banks/{{ scope.bank }}/memories/list
        kind: memory
        narrow: {query.document_id: "{{ id }}"}
      # No filter selects the observations of a fact that is gone. Reads hide them whether or not this has found them.
      observations: &observations
        <<: *memories
        query: {type: observation, limit: 1000}
        narrow: {}
        sampled: true
    listing: list
    create:
      call: POST /v1/default/banks/{{ bank }}/memories
      body: {items: [{content: "{{ content }}", document_id: "{{ id }}", tags: "{{ scope.tags }}"}]}
    delete:
      call: DELETE /v1/default/banks/{{ bank }}/documents/{{ id }}
    restore:
      call: POST /v1/default/banks/{{ bank }}/memories
      body:
        items:
          - content: "{{ record.original_text }}"
            document_id: "{{ id }}"
            tags: "{{ record.tags }}"
            metadata: "{{ record.document_metadata }}"
            context: "{{ record.retain_params.context }}"
            timestamp: "{{ record.retain_params.event_date || record.created_at }}"
            observation_scopes: "{{ record.observation_scopes }}"
    residue: [the traces of model requests and the payloads of operations]
    not_checked: &prose ["recall, entities, mental models, the knowledge base and exports"]

  # A fact or an observation.
  memory:
    prefix: "memory:"
    record:
      address: *address
      content: text
      type: type || fact_type
      derived_from:
        - {at: document_id, kind: document}
        - {at: source_memory_ids || source_fact_ids, kind: memory}
    write_barrier: *at_once
    forget_barrier: *at_once
    get:
      call: GET /v1/default/banks/{{ bank }}/memories/{{ id }}
      absent: {status: 404, test: "starts_with(body.detail, 'Memory unit ')"}
      soft_deleted: {status: 200, body: &invalidated {state: invalidated}}
    absent_reply: {status: 404, body: {detail: "Memory unit '{{ path.id }}' not found"}}
    surfaces:
      list:
        <<: *memories
        query: {type: "{{ scope.type }}", limit: 1000}
        narrow: {}
      search:
        <<: *memories
        query: {q: "{{ content }}", limit: 1000}
        narrow: {}
      observations: *observations
    listing: list
    # Otherwise they go with their documents.
    lies_in: [type]
    # No call deletes one fact.
    delete: &invalidate
      call: PATCH /v1/default/banks/{{ bank }}/memories/{{ id }}
      body: *invalidated
    tombstone: {<<: *invalidate, body: {state: invalidated, reason: "{{ marker }}"}, shows: *invalidated, keeps_text: true}
    restore: {<<: *invalidate, body: {state: valid}}
    residue: ["the fact itself, which is only invalidated, and the document that it came from"]
    not_checked: *prose

routes:
  - match: POST /v1/default/banks/{bank}/memories
    action: write
    fields:
      [items, async, document_tags, operation_id, content, timestamp, context, metadata, document_id, entities,
       resolve_entities, tags, observation_scopes, strategy, update_mode]
    items: body.items
    record: "{original_text: without_controls(item.content)}"
    address: {bank: path.bank, id: without_controls(item.document_id)}
    scope:
      # The server also takes a list that is written as JSON in a string.
      tags: >-
        without_controls((type(parse(text(item.tags) || '')) == 'array' && [parse(item.tags)] || [item.tags])[0])
    supplies_id:
      field: document_id
      # A queued batch may not give two items one id, and the items of each strategy would replace those of the last.
      shared: "!(body.items[?document_id]) && !(body.async) && length(groups(body.items, 'strategy')) == `1`"
      # The vendor refuses to append to no document.
      unless: body.items[?update_mode == 'append' && !document_id]
    if_exists: "{{ item.update_mode || 'replace' }}"
    joins: true
    # Content may be a list of blocks.
    extracts: type(item.content) != 'string'

  - match: POST /v1/default/banks/{bank}/documents/{id*}/reprocess
    action: update
    address: &by_id {bank: path.bank, id: path.id}
    extracts: &always "`true`"

  - match: PATCH /v1/default/banks/{bank}/documents/{id*}
    action: update
    fields: [tags, observation_scopes]
    address: *by_id
    scope: {tags: body.tags}

  - match: DELETE /v1/default/banks/{bank}/documents/{id*}
    action: forget
    address: *by_id
    success:
      body:
        success: true
        message: "Document '{{ path.id }}' and 0 associated memory units deleted successfully"
        document_id: "{{ path.id }}"
        memory_units_deleted: 0

  - match: PATCH /v1/default/banks/{bank}/memories/{id}
    when: body.state == 'invalidated'
    action: forget
    kind: memory
    address: &memory_id {bank: path.bank, id: uuid(path.id) || path.id}
    rewrite: false
    success: &retired {body: {id: "{{ path.id }}", state: invalidated}}

  - match: PATCH /v1/default/banks/{bank}/memories/{id}
    when: body.state == 'valid'
    action: write
    kind: memory
    address: *memory_id
    replaces: true
    extracts: *always

  - match: PATCH /v1/default/banks/{bank}/memories/{id}
    action: update
    kind: memory
    address: *memory_id

  # The vendor has no such route. The gateway rewrites it into the tombstone call.
  - {match: "DELETE /v1/default/banks/{bank}/memories/{id}", action: forget, kind: memory, address: *memory_id, success: *retired}

  - match: DELETE /v1/default/banks/{bank}/memories
    when: query.type
    action: bulk_forget
    kind: memory
    fields: [type]
    scope: {bank: path.bank, type: query.type}
    success: &cleared {body: {success: true, deleted_count: "{{ count }}"}}

  - match: DELETE /v1/default/banks/{bank}/memories
    action: bulk_forget
    fields: []
    scope: &bank {bank: path.bank}
    success: *cleared

  - {match: "DELETE /v1/default/banks/{bank}", action: container_forget, kind: document, fields: [], scope: *bank}

  - match: POST /v1/default/banks/{bank}/memories/recall
    action: read
    kind: memory
    scope: *bank
    # A chunk does not name its document, and a trace quotes memories without their sources.
    with_prose: type(body.include.chunks) == 'object' || body.trace
    # Otherwise an observation does not name its facts.
    also_asks:
      parts: {body.include.source_facts: {max_tokens: 0}}
      unless: type(body.include.source_facts) == 'object' || type(body) != 'object'
      clears: ["body.results[].source_fact_ids", body.source_facts, body.source_facts_truncated]
    collections: [{at: body.results}, {at: "body.source_facts.*"}]

  - match: GET /v1/default/banks/{bank}/memories/list
    action: read
    kind: memory
    scope: *bank
    collections: &items [{at: body.items, counts: [body.total]}]

  - match: GET /v1/default/banks/{bank}/memories/{id}
    action: read
    kind: memory
    address: *memory_id
    collections: [{at: body}, {at: body.source_memories}]

  - {match: "GET /v1/default/banks/{bank}/documents", action: read, scope: *bank, collections: *items}

  - match: GET /v1/default/banks/{bank}/documents/{id*}/chunks
    action: read
    scope: *bank
    collections: [{at: body.items, address: {id: document_id}, versions: true, counts: [body.total]}]

  - {match: "GET /v1/default/banks/{bank}/documents/{id*}/history", action: prose, scope: *bank}

  - match: GET /v1/default/banks/{bank}/documents/{id*}
    action: read
    address: *by_id
    collections: [{at: body}]

  - match: GET /v1/default/chunks/{chunk*}
    action: read
    collections: [{at: body, address: {bank: bank_id, id: document_id}, versions: true}]

  # Text that is made from memories, or that quotes them.
  - {match: "POST /v1/default/banks/{bank}/reflect", action: prose, scope: *bank, safe: true}
  - {match: "GET /v1/default/banks/{bank}/memories/{id}/history", action: prose, scope: *bank}
  - {match: "GET /v1/default/banks/{bank}/graph", action: prose, scope: *bank}
  - {match: "GET /v1/default/banks/{bank}/llm-requests", action: prose, scope: *bank}
  - {match: "GET /v1/default/banks/{bank}/operations/{id}", when: query.include_payload, action: prose, scope: *bank}
  - {match: "GET /v1/default/banks/{bank}/operations/{id}", action: pass, scope: *bank}
  - {match: "* /v1/default/banks/{bank}/entities", action: prose, scope: *bank}
  - {match: "* /v1/default/banks/{bank}/entities/{rest*}", action: prose, scope: *bank}
  - {match: "* /v1/default/banks/{bank}/mental-models", action: prose, scope: *bank}
  - {match: "* /v1/default/banks/{bank}/mental-models/{rest*}", action: prose, scope: *bank}
  - {match: "* /v1/default/banks/{bank}/knowledge-base/{rest*}", action: prose, scope: *bank}
  - {match: "GET /v1/default/banks/{bank}/audit-logs", action: prose, scope: *bank}
  - {match: "GET /v1/default/banks/{bank}/audit-logs/{rest*}", action: prose, scope: *bank}
  - {match: "GET /v1/default/banks/{bank}/attachments/{id}", action: prose, scope: *bank}
  - {match: "POST /v1/default/banks/{bank}/prompts/preview", action: prose, scope: *bank}
  - {match: "* /v1/default/banks/{bank}/webhooks", action: prose, scope: *bank}
  - {match: "* /v1/default/banks/{bank}/webhooks/{rest*}", action: prose, scope: *bank}
  - {match: "GET /v1/default/files/download/{key*}", action: prose}
  - {match: "* /mcp/{rest*}", action: prose}

  # They write, copy or delete records in ways that cannot be followed.
  - {match: "POST /v1/default/banks/{bank}/files/retain", action: prose, scope: *bank}
  - {match: "* /v1/default/banks/{bank}/document-transfer", action: prose, scope: *bank}
  - {match: "POST /v1/default/banks/{bank}/document-transfer/export", action: prose, scope: *bank}
  - {match: "POST /v1/default/banks/{bank}/transfer/{direction}", action: prose, scope: *bank}
  - {match: "POST /v1/default/banks/{bank}/clone", action: prose, scope: *bank}
  - {match: "POST /v1/default/banks/{bank}/operations/{id}/retry", action: prose, scope: *bank}
  - {match: "* /v1/default/banks/{bank}/aliases", action: prose, scope: *bank}
  - {match: "* /v1/default/banks/{bank}/aliases/{alias}", action: prose, scope: *bank}

  # The vendor makes observations again from the facts, so clearing them forgets nothing.
  - {match: "DELETE /v1/default/banks/{bank}/observations", action: pass, scope: *bank}
  - {match: "DELETE /v1/default/banks/{bank}/memories/{id}/observations", action: pass, scope: *bank}

  - {match: "* /v1/default/banks/{bank}", action: pass, scope: *bank}
  - {match: "* /v1/default/banks/{bank}/config", action: pass, scope: *bank}
  - {match: "* /v1/default/banks/{bank}/profile", action: pass, scope: *bank}
  - {match: "* /v1/default/banks/{bank}/directives", action: pass, scope: *bank}
  - {match: "* /v1/default/banks/{bank}/directives/{id}", action: pass, scope: *bank}
  - {match: "GET /v1/default/banks/{bank}/operations", action: pass, scope: *bank}
  - {match: "* /v1/default/banks/{bank}/operations/{rest*}", action: pass, scope: *bank}
  - {match: "GET /v1/default/banks/{bank}/stats", action: pass, scope: *bank}
  - {match: "GET /v1/default/banks/{bank}/stats/memories-timeseries", action: pass, scope: *bank}
  - {match: "GET /v1/default/banks/{bank}/llm-requests/stats", action: pass, scope: *bank}
  - {match: "GET /v1/default/banks/{bank}/observations/scopes", action: pass, scope: *bank}
  - {match: "GET /v1/default/banks/{bank}/tags", action: pass, scope: *bank}
  - {match: "GET /v1/default/banks/{bank}/export", action: pass, scope: *bank}
  - {match: "POST /v1/default/banks/{bank}/import", action: pass, scope: *bank}
  - {match: "POST /v1/default/banks/{bank}/background", action: pass, scope: *bank}
  - {match: "POST /v1/default/banks/{bank}/consolidate", action: pass, scope: *bank}
  - {match: "POST /v1/default/banks/{bank}/consolidation/recover", action: pass, scope: *bank}
  - {match: "POST /v1/default/banks/{bank}/consolidation-strategies/preview", action: pass, scope: *bank}
  - {match: "POST /v1/default/banks/{bank}/memories/dry-run-extract", action: pass, scope: *bank}
  - {match: "POST /v1/default/banks/{bank}/health/llm", action: pass, scope: *bank}
  - {match: GET /v1/default/banks, action: pass}
  - {match: GET /v1/bank-template-schema, action: pass}
  - {match: GET /health, action: pass}
  - {match: "GET /health/{probe}", action: pass}
  - {match: GET /version, action: pass}
  - {match: GET /metrics, action: pass}
