# Mem0 Platform, the hosted API. See docs/vendors/mem0.md.
name: mem0
description: Facts extracted from messages in the background, scoped by app, user, agent and run.

scope:
  dimensions: [app_id, user_id, agent_id, run_id, org_id, project_id, org_name, project_name]
  # Older SDKs name the project in each call, so the list for a delete must name it too.
  filters: [org_id, project_id, org_name, project_name]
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
    drops_duplicates: true
    write_barrier:
      type: poll
      # The add under /v1/ gives its event inside a list.
      handle: body.event_id || not_null(body.results, body)[].event_id
      without_handle: synchronous
      poll: &event {call: "GET /v1/event/{{ handle }}/"}
      done: &succeeded {status: 200, body: {status: SUCCEEDED}}
      failed: &failed {status: 200, body: {status: FAILED}}
      results: &added
        items: body.results
        address: {id: item.id}
        content: item.data.memory || item.memory
        created: {test: item.event == 'ADD'}
        failed: {test: item.event == 'DELETE'}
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
        query:
          page_size: 100
          org_id: "{{ scope.org_id }}"
          project_id: "{{ scope.project_id }}"
          org_name: "{{ scope.org_name }}"
          project_name: "{{ scope.project_name }}"
        body:
          filters:
            app_id: "{{ scope.app_id }}"
            user_id: "{{ scope.user_id }}"
            agent_id: "{{ scope.agent_id }}"
            run_id: "{{ scope.run_id }}"
          show_expired: true
          include_merged: true
        records: body.results
        limit: 100
        pager: {type: page, at: query.page, next: body.next}
      search:
        call: POST /v3/memories/search/
        body: {query: "{{ content }}", filters: "{{ scope }}", top_k: 1000, show_expired: true, include_merged: true}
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
  - &add
    match: POST /v3/memories/add/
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
    ttl_only_hides: true
    results: *added

  - <<: *add
    match: POST /v1/memories/
    with_prose: body.enable_graph
    results: {<<: *added, items: "not_null(body.results, body)[?!event_id]"}

  - match: PUT /v1/memories/{id}/
    action: update
    fields: [text, metadata, timestamp, expiration_date, org_id, project_id]
    address: &by_id {id: uuid(path.id) || path.id}
    record: &changed "{memory: item.text, metadata: item.metadata}"
    ttl: *expiry
    ttl_only_hides: true

  - match: PUT /v1/batch/
    action: update
    fields: [memories, memory_id, text, metadata]
    items: body.memories
    address: &in_batch {id: uuid(item.memory_id) || item.memory_id}
    record: *changed

  - match: DELETE /v1/memories/{id}/
    action: forget
    fields: [delete_linked, org_id, project_id]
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
    fields: [app_id, user_id, agent_id, run_id, org_id, project_id, org_name, project_name]
    scope:
      <<: &in_project
        {org_id: query.org_id, project_id: query.project_id, org_name: query.org_name, project_name: query.project_name}
      app_id: query.app_id
      user_id: query.user_id
      agent_id: query.agent_id
      run_id: query.run_id

  - {match: "DELETE /v2/entities/app/{name}/", action: container_forget, fields: &project [org_id, project_id, org_name, project_name], scope: {<<: *in_project, app_id: path.name}}
  - {match: "DELETE /v2/entities/user/{name}/", action: container_forget, fields: *project, scope: {<<: *in_project, user_id: path.name}}
  - {match: "DELETE /v2/entities/agent/{name}/", action: container_forget, fields: *project, scope: {<<: *in_project, agent_id: path.name}}
  - {match: "DELETE /v2/entities/run/{name}/", action: container_forget, fields: *project, scope: {<<: *in_project, run_id: path.name}}

  - match: DELETE /v2/entities/{type}/{name}/
    action: refuse
    because: The kinds of entity are app, user, agent and run.

  - {match: GET /v1/memories/events/, action: prose}

  - match: GET /v1/memories/{id}/
    action: read
    address: *by_id
    collections:
      - {at: body}
      # A duplicate that was merged into another record says the same, so it is hidden with that one.
      - &merged {at: body, record: "lifecycle_state == 'merged' && replaced_by && @ || `null`", address: {id: replaced_by}, versions: true}

  - match: GET /v1/memories/{id}/history/
    action: read
    collections: [{at: body, address: {id: memory_id}, versions: true}]

  - &list
    match: POST /v3/memories/
    action: read
    # Where a merged duplicate does not name its survivor, nothing ties the two together. Relations have no ids.
    with_prose: body.include_merged || query.include_merged || body.enable_graph || query.enable_graph
    # Only a plain value, alone or under AND, narrows a read for certain.
    scope:
      app_id: text(body.filters.app_id || (body.filters.AND[].app_id | [0]))
      user_id: text(body.filters.user_id || (body.filters.AND[].user_id | [0]))
      agent_id: text(body.filters.agent_id || (body.filters.AND[].agent_id | [0]))
      run_id: text(body.filters.run_id || (body.filters.AND[].run_id | [0]))
    # The routes under /v1/ and /v2/ may answer with a bare list.
    collections:
      - {at: body.results, counts: [body.count]}
      - {at: "body[]"}
      - {<<: *merged, at: body.results, counts: [body.count]}
      - {<<: *merged, at: "body[]"}

  - &without_ids
    match: POST /v3/memories/search/
    when: body.fields && !contains(body.fields, 'id')
    action: refuse
    because: Hits without an id cannot be filtered; add id to fields.

  - {<<: *without_ids, match: POST /v2/memories/search/}
  - {<<: *without_ids, match: POST /v1/memories/search/}

  - {<<: *list, match: POST /v3/memories/search/}
  - {<<: *list, match: POST /v2/memories/search/}
  - {<<: *list, match: POST /v2/memories/}
  # Under /v1/, several ids may mean any of them, so only the user narrows a read, and only alone.
  - {<<: *list, match: POST /v1/memories/search/, scope: {user_id: text(!(body.agent_id || body.run_id || body.app_id) && body.user_id)}}
  - {<<: *list, match: GET /v1/memories/, scope: {user_id: text(!(query.agent_id || query.run_id || query.app_id) && query.user_id)}}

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
