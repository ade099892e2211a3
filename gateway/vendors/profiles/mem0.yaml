# Mem0 Platform, the hosted API. See docs/vendors/mem0.md.
name: mem0
description: Facts extracted from messages in the background, scoped by app, user, agent and run.

scope:
  dimensions: [app_id, user_id, agent_id, run_id]
  levels: {run: [run_id], agent: [agent_id], user: [user_id], app: [app_id]}
  owner: [user_id]

kinds:
  memory:
    record:
      address: {id: id}
      content: memory
      references: {replaced_by: replaced_by}
      # Get and list call the run a session.
      scope: {app_id: app_id, user_id: user_id, agent_id: agent_id, run_id: session_id || run_id}
    folds: [id]
    write_barrier:
      type: poll
      handle: body.event_id
      without_handle: synchronous
      poll: &event {call: "GET /v1/event/{{ handle }}/"}
      done: &succeeded {status: 200, body: {status: SUCCEEDED}}
      failed: &failed {status: 200, body: {status: FAILED}}
      results: &added
        items: body.results
        address: {id: item.id}
        content: item.data.memory
        created: {test: item.event == 'ADD'}
    forget_barrier:
      type: poll
      handle: body.event_id
      without_handle: synchronous
      poll: *event
      done: *succeeded
      failed: *failed
    get:
      call: GET /v1/memories/{{ id }}/
      absent: &not_found {status: 404, body: {error: Memory not found!}}
    absent_reply: *not_found
    # No expiry: the vendor's only hides a record from lists.
    resolve:
      scope: {app_id: item.app_id, user_id: item.user_id, agent_id: item.agent_id, run_id: item.session_id || item.run_id}
      omits_nulls: true
    surfaces:
      list:
        call: POST /v3/memories/
        query: {page_size: 100}
        body: {filters: "{{ scope }}", show_expired: true}
        records: body.results
        limit: 100
        pager: {type: page, at: query.page, next: body.next}
      search:
        call: POST /v3/memories/search/
        body: {query: "{{ content }}", filters: "{{ scope }}", top_k: 1000, show_expired: true}
        records: body.results
        limit: 1000
    listing: list
    probes: [list]
    create:
      call: POST /v3/memories/add/
      body:
        messages: [{role: user, content: "{{ content }}"}]
        user_id: "{{ scope.user_id }}"
        run_id: "{{ scope.run_id }}"
        expiration_date: "{{ ttl }}"
        infer: false
    delete:
      call: DELETE /v1/memories/{{ id }}/
    residue: ["the event that added it, which holds the request; and its history, which may outlive it"]
    not_checked:
      - exports, summaries, profiles and synthesized memories
      - what webhooks have delivered

routes:
  - match: POST /v3/memories/add/
    action: write
    fields: [messages, app_id, user_id, agent_id, run_id, filters, metadata, expiration_date, infer, org_id, project_id]
    items: body.messages
    record: "{memory: item.content || item, metadata: body.metadata}"
    extracts: "`true`"
    scope:
      app_id: body.app_id || text(body.filters.app_id)
      user_id: body.user_id || text(body.filters.user_id)
      agent_id: body.agent_id || text(body.filters.agent_id)
      run_id: body.run_id || text(body.filters.run_id)
    # An extracted fact belongs to whoever spoke.
    may_drop: >-
      body.infer != `false` && (body.user_id || body.filters.user_id) && (body.agent_id || body.filters.agent_id)
      && ['user_id', 'agent_id'] || `null`
    ttl: &expiry {at: body.expiration_date, codec: last_day}
    results: *added

  - match: PUT /v1/memories/{id}/
    action: update
    fields: [text, metadata, timestamp, expiration_date]
    address: &by_id {id: path.id}
    record: &changed "{memory: item.text, metadata: item.metadata}"
    ttl: *expiry

  - match: PUT /v1/batch/
    action: update
    fields: [memories, memory_id, text, metadata]
    items: body.memories
    address: &in_batch {id: item.memory_id}
    record: *changed

  - match: DELETE /v1/memories/{id}/
    action: forget
    fields: [delete_linked]
    address: *by_id
    success: {body: {message: Memory deleted successfully!, cascade_count: 0}}

  - match: DELETE /v1/batch/
    action: forget
    items: body.memories
    address: *in_batch
    success: {body: {message: "Successfully deleted {{ count }} memories"}}

  # Forwarded whole, so that the caller gets a real event to poll.
  - match: DELETE /v1/memories/
    action: container_forget
    fields: [app_id, user_id, agent_id, run_id]
    scope: {app_id: query.app_id, user_id: query.user_id, agent_id: query.agent_id, run_id: query.run_id}

  - {match: "DELETE /v2/entities/app/{name}/", action: container_forget, fields: [], scope: {app_id: path.name}}
  - {match: "DELETE /v2/entities/user/{name}/", action: container_forget, fields: [], scope: {user_id: path.name}}
  - {match: "DELETE /v2/entities/agent/{name}/", action: container_forget, fields: [], scope: {agent_id: path.name}}
  - {match: "DELETE /v2/entities/run/{name}/", action: container_forget, fields: [], scope: {run_id: path.name}}

  - match: DELETE /v2/entities/{type}/{name}/
    action: refuse
    because: The kinds of entity are app, user, agent and run.

  - {match: GET /v1/memories/events/, action: prose}

  - match: GET /v1/memories/{id}/
    action: read
    address: *by_id
    collections: [{at: body}]

  - match: GET /v1/memories/{id}/history/
    action: read
    collections: [{at: body, address: {id: memory_id}, versions: true}]

  - match: POST /v3/memories/
    action: read
    # Only a plain value, alone or under AND, narrows a read for certain.
    scope: &in_filters
      app_id: text(body.filters.app_id || (body.filters.AND[].app_id | [0]))
      user_id: text(body.filters.user_id || (body.filters.AND[].user_id | [0]))
      agent_id: text(body.filters.agent_id || (body.filters.AND[].agent_id | [0]))
      run_id: text(body.filters.run_id || (body.filters.AND[].run_id | [0]))
    collections: [{at: body.results, counts: [body.count]}]

  - match: POST /v3/memories/search/
    when: body.fields && !contains(body.fields, 'id')
    action: refuse
    because: Hits without an id cannot be filtered; add id to fields.

  - match: POST /v3/memories/search/
    action: read
    scope: *in_filters
    collections: [{at: body.results}]

  - {match: GET /v1/memories/, action: refuse, because: &deprecated This route is deprecated; use the one under /v3/.}
  - {match: POST /v1/memories/, action: refuse, because: *deprecated}
  - {match: POST /v2/memories/, action: refuse, because: *deprecated}
  - {match: POST /v1/memories/search/, action: refuse, because: *deprecated}
  - {match: POST /v2/memories/search/, action: refuse, because: *deprecated}
  - {match: "GET /v1/memories/{type}/{name}/", action: refuse, because: List with POST /v3/memories/ instead.}
  - {match: "DELETE /v1/entities/{type}/{name}/", action: refuse, because: Use DELETE /v2/entities/ instead.}

  - {match: GET /v1/events/, action: prose}
  - {match: "GET /v1/event/{id}/", action: prose}
  - {match: POST /v1/exports/, action: prose}
  - {match: POST /v1/exports/get/, action: prose}
  - {match: POST /v1/summary/, action: prose}
  - {match: "GET /v2/entities/user/{name}/profile/", action: prose}
  - {match: POST /v2/profiles/jobs/, action: prose}
  - {match: "GET /v2/profiles/jobs/{rest*}", action: prose}
  - {match: "* /api/v1/orgs/organizations/{org}/projects/{project}/dream/{rest*}", action: prose}
  - {match: "* /api/v1/orgs/organizations/{org}/projects/{project}/dream/", action: prose}
  # A webhook delivers memories around the gateway.
  - {match: "* /api/v1/webhooks/{rest*}", action: prose}

  - {match: GET /v1/ping/, action: pass}
  - {match: GET /v1/entities/, action: pass}
  - {match: POST /v1/feedback/, action: pass}
  - {match: "* /v2/profiles/settings/", action: pass}
  - {match: "* /api/v1/orgs/organizations/{org}/projects/", action: pass}
  - {match: "* /api/v1/orgs/organizations/{org}/projects/{project}/", action: pass}
  - {match: "* /api/v1/orgs/organizations/{org}/projects/{project}/members/", action: pass}
