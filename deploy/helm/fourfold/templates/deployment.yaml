{{- /* A lame duck keeps accepting while the pod's removal from the Service spreads. */}}
{{- $env := dict "FOURFOLD_LAME_DUCK_SECONDS" 2 }}
{{- with include "fourfold.prefix" . }}
{{- $_ := set $env "FOURFOLD_ROOT_PATH" . }}
{{- end }}
{{- /* These types publish every path of the port that they forward to. */}}
{{- if has .Values.service.type (list "LoadBalancer" "NodePort") }}
{{- $_ := set $env "FOURFOLD_METRICS_PORT" 9464 }}
{{- end }}
{{- range $name, $value := .Values.env }}
{{- if has $name (list "FOURFOLD_PORT" "FOURFOLD_WORKERS" "FOURFOLD_API_KEY") }}
{{- fail (print "Leave " $name " out of env: use service.port, workers or apiKey.secretName.") }}
{{- end }}
{{- $_ := set $env $name $value }}
{{- end }}
{{- $metricsPort := $env.FOURFOLD_METRICS_PORT }}
{{- $annotations := merge (dict) (.Values.podAnnotations | default dict) }}
{{- if and $metricsPort (eq (get $annotations "prometheus.io/port") "8080") }}
{{- $_ := set $annotations "prometheus.io/port" (toString $metricsPort) }}
{{- end }}
{{- $_ := set $env "FOURFOLD_WORKERS" .Values.workers -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "fourfold.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "fourfold.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "fourfold.selector" . | nindent 8 }}
      annotations: {{ toJson $annotations }}
    spec:
      automountServiceAccountToken: false
      # A Service named fourfold would set FOURFOLD_PORT to a URL.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: fourfold
          image: {{ required "Set image to the image that you built and pushed." .Values.image | quote }}
          ports:
            - {name: http, containerPort: 8080}
            {{- with $metricsPort }}
            - {name: metrics, containerPort: {{ . }}}
            {{- end }}
          env:
            {{- range $name, $value := $env }}
            - name: {{ $name }}
              value: {{ include "fourfold.text" $value | quote }}
            {{- end }}
            {{- with .Values.apiKey.secretName }}
            - name: FOURFOLD_API_KEY
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: {{ quote $.Values.apiKey.secretKey }}}
            {{- end }}
          startupProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 30
          readinessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- with .Values.resources }}
            {{- toYaml . | nindent 12 }}
            {{- else }}
            requests: {cpu: {{ .Values.workers }}, memory: {{ mul 2 .Values.workers }}Gi}
            limits: {memory: {{ mul 2 .Values.workers }}Gi}
            {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        # Holds the fork server's socket and the workers' metrics. Uploads stay in memory.
        - name: tmp
          emptyDir: {sizeLimit: {{ .Values.workers }}Gi}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
